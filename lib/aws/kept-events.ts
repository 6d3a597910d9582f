import { type DynamoDBClient, GetItemCommand } from '@aws-sdk/client-dynamodb';
import pMap from 'p-map';
import { TidemarkError } from '../core/errors.ts';
import type { KeptEvents, KeptRecord } from '../protocol/ports.ts';
import { itemBytes } from './attributes.ts';
import { CONCURRENCY, inBatches } from './batches.ts';
import { type Item, keyItem, keyOf, putBatch, readRange, type TimeRange, WRITE_BATCH } from './items.ts';
import {
  expiry,
  type ItemKey,
  KEPT_PARTITIONS,
  KEPT_TABLE,
  keptKey,
  keptPartition,
  keptPieceKey,
  TTL_ATTRIBUTE,
} from './tables.ts';

const PIECE_BYTES = 350_000;
/** Keeps the texts that describe an event from crowding its first piece out of the item. */
const MAX_LABEL_LENGTH = 4000;

const label = (text: string) => ({ S: text.slice(0, MAX_LABEL_LENGTH).toWellFormed() });
const number = (value: number) => ({ N: `${value}` });
const pieceCount = ({ bytes }: KeptRecord): number => Math.max(1, Math.ceil(bytes.length / PIECE_BYTES));
const piece = ({ bytes }: KeptRecord, i: number) => ({ B: bytes.subarray(i * PIECE_BYTES, (i + 1) * PIECE_BYTES) });

export interface KeptOptions {
  table: string;
  version: number;
  retentionMs?: number;
}

export class DynamoKeptEvents implements KeptEvents {
  constructor(
    private readonly client: DynamoDBClient,
    private readonly options: KeptOptions,
  ) {}

  async write(events: KeptRecord[]): Promise<void> {
    const keyed = events.map((event) => ({ event, key: keptKey(this.options.version, event) }));
    const distinct = [...new Map(keyed.map((entry) => [entry.key.pk + entry.key.sk, entry])).values()];
    // Pieces go first, so that a listed event is always whole.
    await this.putAll(distinct.flatMap(({ event, key }) => laterPieces(event, key)));
    await this.putAll(distinct.map(({ event, key }) => eventItem(event, key)));
  }

  private async putAll(items: Item[]): Promise<void> {
    const { table, retentionMs } = this.options;
    const expires = retentionMs !== undefined && expiry(Date.now() + retentionMs);
    const sized = items.map((item) => ({ item: { ...item, ...expires }, bytes: itemBytes(item) }));
    const put = (batch: typeof sized) =>
      putBatch(
        this.client,
        table,
        batch.map(({ item }) => item),
      );
    await pMap(inBatches(sized, WRITE_BATCH), put, { concurrency: CONCURRENCY });
  }
}

function eventItem(event: KeptRecord, key: ItemKey): Item {
  const [arrival, lane, line] = event.order;
  return {
    ...keyItem(key),
    id: label(event.id),
    node: label(event.node),
    reason: label(event.reason),
    keptAt: number(event.keptAt),
    arrival: number(arrival),
    lane: label(lane),
    line: number(line),
    ...(event.time !== undefined && { time: number(event.time) }),
    bytes: piece(event, 0),
    pieces: number(pieceCount(event)),
  };
}

function laterPieces(event: KeptRecord, key: ItemKey): Item[] {
  return Array.from({ length: pieceCount(event) - 1 }, (_, i) => ({
    ...keyItem(keptPieceKey(key, i + 1)),
    bytes: piece(event, i + 1),
  }));
}

/** `from` and `to` apply to `keptAt`. */
export interface KeptQuery extends TimeRange {
  version: number;
  kind: KeptRecord['kind'];
}

/** Late or rejected events, whole, in the order in which they were kept. */
export async function* readKept(
  client: DynamoDBClient,
  table: string,
  { version, kind, ...range }: KeptQuery,
): AsyncGenerator<KeptRecord & { cursor: string }> {
  const names = Array.from({ length: KEPT_PARTITIONS }, (_, bucket) => keptPartition(version, kind, bucket));
  for await (const { item, cursor } of readRange(client, { table, keys: KEPT_TABLE, names }, range)) {
    // An expired event can stay listed after its pieces are gone.
    if (Number(item[TTL_ATTRIBUTE]?.N) <= Number(expiry(Date.now())[TTL_ATTRIBUTE].N)) continue;
    yield {
      kind,
      id: item.id.S as string,
      node: item.node.S as string,
      reason: item.reason.S as string,
      keptAt: Number(item.keptAt.N),
      order: [Number(item.arrival.N), item.lane.S as string, Number(item.line.N)],
      time: item.time && Number(item.time.N),
      bytes: await wholeBytes(client, table, item),
      cursor,
    };
  }
}

async function wholeBytes(client: DynamoDBClient, table: string, item: Item): Promise<Buffer> {
  const pieces = [item.bytes.B as Uint8Array];
  while (pieces.length < Number(item.pieces.N)) {
    const Key = keyItem(keptPieceKey(keyOf(item), pieces.length));
    const { Item } = await client.send(new GetItemCommand({ TableName: table, Key, ConsistentRead: true }));
    if (!Item) throw new TidemarkError(`Piece ${pieces.length} of kept event ${item.id.S} is missing from ${table}.`);
    pieces.push(Item.bytes.B as Uint8Array);
  }
  return Buffer.concat(pieces);
}
