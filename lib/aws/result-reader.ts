import type { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import type { Window } from '../core/time.ts';
import type { Row } from '../core/values.ts';
import type { FiredBy } from '../protocol/ports.ts';
import { fromAttribute } from './attributes.ts';
import type { FlowResources } from './deployment.ts';
import { keyOf, type Partitions, readRange, type TimeRange } from './items.ts';
import { groupPartition, RESULTS_TABLE, rowIdOf, TIME_INDEX, timePartition, timesOfResult } from './tables.ts';

/** `from` and `to` apply to a row's `time`. */
export interface ResultQuery extends TimeRange {
  version: number;
  output: string;
  /** The key text of the group values, such as `["desk"]`. Without it, every group is read from the time index. */
  group?: string;
}

export interface StoredResult {
  /** The same through a row's revisions. */
  id: string;
  output: string;
  /** The window's end minus 1 ms, or the event's time. */
  time: number;
  window: Window | undefined;
  row: Row;
  firedBy: FiredBy;
  partial: boolean;
  /** Rises each time the row is written anew. */
  step: number;
  cursor: string;
}

/** Rows by time, then window start, group and position. Withdrawn rows are left out. */
export async function* readResults(
  client: DynamoDBClient,
  { resultsTable: table, resultPartitions }: Pick<FlowResources, 'resultsTable' | 'resultPartitions'>,
  { version, output, group, ...range }: ResultQuery,
): AsyncGenerator<StoredResult> {
  const partitions: Partitions =
    group === undefined
      ? {
          table,
          keys: TIME_INDEX,
          index: TIME_INDEX.name,
          names: Array.from({ length: resultPartitions }, (_, bucket) => timePartition(version, output, bucket)),
        }
      : { table, keys: RESULTS_TABLE, names: [groupPartition(version, output, group)] };
  for await (const { item, cursor } of readRange(client, partitions, range)) {
    if (!item.row) continue;
    const key = keyOf(item);
    yield {
      id: rowIdOf(key),
      output,
      ...timesOfResult(key.sk),
      row: fromAttribute(item.row) as Row,
      firedBy: item.firedBy.S as FiredBy,
      partial: item.partial?.BOOL === true,
      step: Number(item.step.N),
      cursor,
    };
  }
}
