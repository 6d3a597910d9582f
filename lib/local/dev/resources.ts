import { hash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  CreateTableCommand,
  type CreateTableCommandInput,
  DescribeTableCommand,
  type DynamoDBClient,
} from '@aws-sdk/client-dynamodb';
import {
  CreateStreamCommand,
  DescribeStreamSummaryCommand,
  IncreaseStreamRetentionPeriodCommand,
  type KinesisClient,
} from '@aws-sdk/client-kinesis';
import { succeeded } from '../../aws/clients.ts';
import type { Deployment } from '../../aws/deployment.ts';
import { KEPT_TABLE, RESULTS_TABLE, STATE_TABLE, tableDefinition } from '../../aws/tables.ts';
import { type Plan, sourcesOf } from '../../flow/plan.ts';

/** The most that kinesalite's API allows. */
const RETENTION_HOURS = 168;

function streamName(source: string): string {
  return `tidemark-${/^[\w.-]{1,100}$/.test(source) ? source : hash('sha256', source)}`;
}

/** No name depends on the flow's own, so that a directory's data is never silently left behind. */
export function devDeployment(plan: Plan): Deployment {
  return {
    plan,
    streams: Object.fromEntries(sourcesOf(plan).map(({ name }) => [name, streamName(name)])),
    stateTable: 'tidemark-state',
    resultsTable: 'tidemark-results',
    keptTable: 'tidemark-kept',
    resultPartitions: 1,
  };
}

/** False if it was there already. */
function created(creation: Promise<unknown>): Promise<boolean> {
  return succeeded(creation, 'ResourceInUseException');
}

/** Resolves once the table takes writes, which is some time after it is created. */
export async function ensureTable(dynamodb: DynamoDBClient, definition: CreateTableCommandInput): Promise<void> {
  const { TableName } = definition;
  await created(dynamodb.send(new CreateTableCommand(definition)));
  while ((await dynamodb.send(new DescribeTableCommand({ TableName }))).Table?.TableStatus !== 'ACTIVE') await sleep(5);
}

export async function ensureTables(dynamodb: DynamoDBClient, deployment: Deployment): Promise<void> {
  await Promise.all([
    ensureTable(dynamodb, tableDefinition(STATE_TABLE, deployment.stateTable)),
    ensureTable(dynamodb, tableDefinition(RESULTS_TABLE, deployment.resultsTable)),
    ensureTable(dynamodb, tableDefinition(KEPT_TABLE, deployment.keptTable)),
  ]);
}

/** Returns how many shards are open. A stream that exists keeps those that it has. */
export async function ensureStream(kinesis: KinesisClient, StreamName: string, ShardCount: number): Promise<number> {
  const isNew = await created(kinesis.send(new CreateStreamCommand({ StreamName, ShardCount })));
  for (; ; await sleep(5)) {
    const { StreamDescriptionSummary: stream } = await kinesis.send(new DescribeStreamSummaryCommand({ StreamName }));
    if (stream?.StreamStatus === 'CREATING') continue;
    if (isNew) {
      await kinesis.send(
        new IncreaseStreamRetentionPeriodCommand({ StreamName, RetentionPeriodHours: RETENTION_HOURS }),
      );
    }
    return Number(stream?.OpenShardCount);
  }
}
