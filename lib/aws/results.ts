import { type DynamoDBClient, PutItemCommand } from '@aws-sdk/client-dynamodb';
import pMap from 'p-map';
import { BadValueError } from '../core/errors.ts';
import { DAY } from '../core/time.ts';
import type { ResultRow, Results } from '../protocol/ports.ts';
import { itemBytes, MAX_ITEM_BYTES, toAttribute } from './attributes.ts';
import { CONCURRENCY, inBatches, whenNotThrottled } from './batches.ts';
import { conditionHeld, isAwsError } from './clients.ts';
import { type Item, keyItem, keyOf, putBatch, WRITE_BATCH } from './items.ts';
import { expiry, type ItemKey, resultKeys } from './tables.ts';

/** Longer than any write can be delayed, or any step be redone. */
const TOMBSTONE_LIFE_MS = 15 * DAY;

export interface WrittenRow {
  row: ResultRow;
  key: ItemKey;
}

export interface ResultsOptions {
  table: string;
  version: number;
  /** Of the time index. Default 1. */
  partitions?: number;
  retentionMs?: number;
  /** Called with the rows once they are stored. */
  notify?(rows: WrittenRow[]): Promise<void>;
}

interface Write {
  row: ResultRow;
  item: Item;
  bytes: number;
}

interface Outcome {
  written: WrittenRow[];
  refused: { row: ResultRow; reason: string }[];
}

export class DynamoResults implements Results {
  constructor(
    private readonly client: DynamoDBClient,
    private readonly options: ResultsOptions,
  ) {}

  async write(rows: ResultRow[]): Promise<Outcome['refused']> {
    const outcome: Outcome = { written: [], refused: [] };
    await pMap(this.calls(rows, outcome), (call) => call(), { concurrency: CONCURRENCY });
    await this.options.notify?.(outcome.written);
    return outcome.refused;
  }

  /** Lazy, so that a large step is never held in memory a second time as items. */
  private *calls(rows: ResultRow[], outcome: Outcome): Generator<() => Promise<void>> {
    const [guarded, plain] = [rows.filter((row) => row.replaceable), rows.filter((row) => !row.replaceable)];
    for (const write of this.writes(guarded, outcome)) yield () => this.putOne(write, outcome);
    for (const batch of inBatches(this.writes(plain, outcome), WRITE_BATCH)) yield () => this.putMany(batch, outcome);
  }

  private *writes(rows: ResultRow[], outcome: Outcome): Generator<Write> {
    for (const row of rows) {
      try {
        const item = this.itemOf(row);
        const bytes = itemBytes(item);
        if (bytes > MAX_ITEM_BYTES) throw new BadValueError(`it takes ${bytes} bytes, and an item holds 400 KB`);
        yield { row, item, bytes };
      } catch (error) {
        if (!(error instanceof BadValueError)) throw error;
        refuse(row, error, outcome);
      }
    }
  }

  private itemOf(result: ResultRow): Item {
    const { version, partitions = 1, retentionMs } = this.options;
    const keys = resultKeys(version, partitions, result);
    const common = {
      ...keyItem(keys),
      output: { S: result.output },
      firedBy: { S: result.firedBy },
      step: { N: `${result.step}` },
    };
    if (!result.row) return { ...common, ...expiry(Date.now() + TOMBSTONE_LIFE_MS) };
    return {
      ...common,
      timePk: { S: keys.timePk },
      timeSk: { S: keys.timeSk },
      row: toAttribute(result.row),
      ...(result.partial && { partial: { BOOL: true } }),
      ...(retentionMs !== undefined && expiry(Date.now() + retentionMs)),
    };
  }

  private async putOne(write: Write, outcome: Outcome): Promise<void> {
    const { row, item } = write;
    const put = new PutItemCommand({
      TableName: this.options.table,
      Item: item,
      ...(row.replaceable && {
        ConditionExpression: 'attribute_not_exists(pk) OR #step <= :step',
        ExpressionAttributeNames: { '#step': 'step' },
        ExpressionAttributeValues: { ':step': item.step },
      }),
    });
    try {
      if (await conditionHeld(whenNotThrottled(() => this.client.send(put)))) noteWritten([write], outcome);
    } catch (error) {
      if (!row.row || !isAwsError(error, 'ValidationException')) throw error;
      refuse(row, error, outcome);
    }
  }

  private async putMany(batch: Write[], outcome: Outcome): Promise<void> {
    try {
      const items = batch.map(({ item }) => item);
      await putBatch(this.client, this.options.table, items);
      noteWritten(batch, outcome);
    } catch (error) {
      if (!isAwsError(error, 'ValidationException')) throw error;
      // One item that DynamoDB will not take fails the whole call, without saying which.
      for (const write of batch) await this.putOne(write, outcome);
    }
  }
}

function noteWritten(writes: Write[], outcome: Outcome): void {
  for (const { row, item } of writes) outcome.written.push({ row, key: keyOf(item) });
}

function refuse(row: ResultRow, error: Error, outcome: Outcome): void {
  outcome.refused.push({ row, reason: `The results table cannot hold this row: ${error.message}` });
}
