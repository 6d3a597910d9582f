import type { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import pMap from 'p-map';
import { outputsOf, type Plan } from '../flow/plan.ts';
import { DeploymentError, type FlowResources, MOST_RESULT_PARTITIONS } from './deployment.ts';
import { readRange } from './items.ts';
import { TIME_INDEX, timePartition } from './tables.ts';

const QUERIES_AT_ONCE = 16;

/** Throws if stored rows lie in partitions that queries by time would no longer read. */
export async function checkPartitions(
  client: DynamoDBClient,
  plan: Plan,
  { resultsTable, resultPartitions }: Pick<FlowResources, 'resultsTable' | 'resultPartitions'>,
): Promise<void> {
  const unread = outputsOf(plan).flatMap(({ name }) =>
    Array.from({ length: MOST_RESULT_PARTITIONS - resultPartitions }, (_, n) => ({
      name,
      bucket: resultPartitions + n,
    })),
  );
  const needed = async ({ name, bucket }: (typeof unread)[number]): Promise<number> => {
    const names = [timePartition(plan.version, name, bucket)];
    const partition = { table: resultsTable, keys: TIME_INDEX, index: TIME_INDEX.name, names };
    const { done } = await readRange(client, partition, { pageSize: 1 }).next();
    return done ? 0 : bucket + 1;
  };
  const least = Math.max(0, ...(await pMap(unread, needed, { concurrency: QUERIES_AT_ONCE })));
  if (least === 0) return;
  throw new DeploymentError(
    `With resultPartitions at ${resultPartitions}, queries by time would miss stored rows of flow "${plan.name}". ` +
      `Set it to ${least} or more.`,
  );
}
