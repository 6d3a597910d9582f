import {
  type AttributeValue,
  BatchWriteItemCommand,
  type DynamoDBClient,
  QueryCommand,
  type QueryCommandInput,
  type WriteRequest,
} from '@aws-sdk/client-dynamodb';
import { compareText } from '../core/order.ts';
import { type BatchLimits, sendAll, whenNotThrottled } from './batches.ts';
import { type ItemKey, type KeyShape, timeKey } from './tables.ts';

export type Item = Record<string, AttributeValue>;

/** A request holds 16 MB, and JSON can spell a byte with six. */
export const WRITE_BATCH: BatchLimits = { count: 25, bytes: 2_000_000 };

export function keyItem({ pk, sk }: ItemKey): Item {
  return { pk: { S: pk }, sk: { S: sk } };
}

export function keyOf(item: Item): ItemKey {
  return { pk: item.pk.S as string, sk: item.sk.S as string };
}

/** The items must be within `WRITE_BATCH` and have distinct keys. */
export function putBatch(client: DynamoDBClient, table: string, items: Item[]): Promise<void> {
  const requests = items.map((Item): WriteRequest => ({ PutRequest: { Item } }));
  return sendAll(requests, async (pending) => {
    const reply = await whenNotThrottled(() =>
      client.send(new BatchWriteItemCommand({ RequestItems: { [table]: pending } })),
    );
    return { items: reply.UnprocessedItems?.[table] ?? [], reason: `table ${table} is throttled` };
  });
}

/** Every page of a query that has items. A page can be empty although more follow. */
export async function* queryPages(
  client: DynamoDBClient,
  query: QueryCommandInput,
): AsyncGenerator<{ items: Item[]; more: boolean }, undefined> {
  let start: Item | undefined;
  do {
    const page = await client.send(new QueryCommand({ ...query, ExclusiveStartKey: start }));
    start = page.LastEvaluatedKey;
    if (page.Items?.length) yield { items: page.Items, more: start !== undefined };
  } while (start);
}

/** A stretch of items whose sort keys start with a time. */
export interface TimeRange {
  /** Epoch milliseconds, inclusive. */
  from?: number;
  /** Epoch milliseconds, exclusive. */
  to?: number;
  descending?: boolean;
  /** Go on after the item that had this `cursor`, in an otherwise equal query. */
  after?: string;
  /** Items asked for in one call. Set it when only a few are wanted. */
  pageSize?: number;
}

export interface Partitions {
  table: string;
  keys: KeyShape;
  /** Without one, reads are consistent. */
  index?: string;
  names: string[];
}

/** Reads the partitions as one, in the order of the sort key, holding one page of each. */
export async function* readRange(
  client: DynamoDBClient,
  { table, keys, index, names }: Partitions,
  { from = -Infinity, to = Infinity, descending = false, after, pageSize }: TimeRange,
): AsyncGenerator<{ item: Item; cursor: string }> {
  let [low, high] = [timeKey(Math.ceil(from)), timeKey(Math.ceil(to))];
  if (after !== undefined && descending && compareText(after, high) < 0) high = after;
  if (after !== undefined && !descending && compareText(after, low) > 0) low = after;
  if (compareText(low, high) > 0) return;

  async function* read(partition: string): AsyncGenerator<{ item: Item; cursor: string }, undefined> {
    const pages = queryPages(client, {
      TableName: table,
      IndexName: index,
      ConsistentRead: index === undefined,
      KeyConditionExpression: `${keys.partitionKey.name} = :partition AND ${keys.sortKey.name} BETWEEN :low AND :high`,
      ExpressionAttributeValues: { ':partition': { S: partition }, ':low': { S: low }, ':high': { S: high } },
      ScanIndexForward: !descending,
      Limit: pageSize,
    });
    for await (const { items } of pages) {
      for (const item of items) {
        const cursor = item[keys.sortKey.name].S as string;
        if (cursor !== after) yield { item, cursor };
      }
    }
  }

  const readers = names.map(read);
  const heads = await Promise.all(readers.map(async (reader) => (await reader.next()).value));
  for (;;) {
    let first: (typeof heads)[number];
    for (const head of heads) {
      if (head && (!first || compareText(head.cursor, first.cursor) < 0 !== descending)) first = head;
    }
    if (!first) return;
    yield first;
    const i = heads.indexOf(first);
    heads[i] = (await readers[i].next()).value;
  }
}
