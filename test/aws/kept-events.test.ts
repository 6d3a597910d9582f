import { BatchWriteItemCommand } from '@aws-sdk/client-dynamodb';
import { mockClient } from 'aws-sdk-client-mock';
import { expect, test } from 'vitest';
import { itemBytes, MAX_ITEM_BYTES } from '../../lib/aws/attributes.ts';
import { dynamoClient } from '../../lib/aws/clients.ts';
import { DynamoKeptEvents, readKept } from '../../lib/aws/kept-events.ts';
import { KEPT_TABLE } from '../../lib/aws/tables.ts';
import { collect, embeddedServices, MOCKED } from './embedded.ts';

const embedded = embeddedServices();

const event = (line, fields = {}) => ({
  kind: 'late',
  id: `id-${line}`,
  node: 'orders',
  reason: 'its window had closed',
  keptAt: 1000,
  order: [500, 'orders/shard', line],
  time: -7,
  bytes: Buffer.from(`{"line":${line}}`),
  ...fields,
});

async function stored(options = {}) {
  const table = await embedded.table(KEPT_TABLE);
  const kept = new DynamoKeptEvents(embedded.dynamodb, { table, version: 1, ...options });
  const read = async (query = {}) =>
    (await collect(readKept(embedded.dynamodb, table, { version: 1, kind: 'late', ...query }))).map(
      ({ cursor, ...record }) => record,
    );
  return { table, kept, read };
}

test('events are listed by kind and time, in the order of their lines, once however often they are written', async () => {
  const { table, kept, read } = await stored();
  const late = Array.from({ length: 40 }, (_, line) => event(line, { keptAt: line < 30 ? 1000 : 2000 }));
  const rejected = event(0, { kind: 'rejected', time: undefined });
  await kept.write([late[0], ...late, rejected]);
  await kept.write(late);
  expect(await read()).toEqual(late);
  expect(await read({ from: 2000, descending: true })).toEqual(late.slice(30).toReversed());
  expect(await read({ to: 2000 })).toEqual(late.slice(0, 30));
  expect(await read({ kind: 'rejected' })).toEqual([rejected]);
  expect(await read({ version: 2 })).toEqual([]);
  expect(new Set((await embedded.scan(table)).map(({ pk }) => pk.S)).size).toBeGreaterThan(4);
});

test.each([0, 350_000, 350_001, 1_200_000])('an event of %i bytes that are no text comes back whole', async (size) => {
  const { kept, read } = await stored();
  const bytes = Buffer.alloc(size, Buffer.from([0xff, 0, 1, 0xc3, 4, 5, 6, 7, 8, 9, 10]));
  await kept.write([event(1, { bytes })]);
  const [only, ...others] = await read();
  expect([Buffer.compare(only.bytes, bytes), others]).toEqual([0, []]);
});

test('an event past its retention is not listed while it waits to be deleted', async () => {
  const { table, kept, read } = await stored({ retentionMs: -5000 });
  await kept.write([event(1, { bytes: Buffer.alloc(400_000) })]);
  expect((await embedded.scan(table)).map((item) => 'expiresAt' in item)).toEqual([true, true]);
  expect(await read()).toEqual([]);
});

test('pieces are stored before the event is listed, and every item fits whatever its reason', async () => {
  const client = dynamoClient(MOCKED);
  const items = [];
  mockClient(client)
    .on(BatchWriteItemCommand)
    .callsFake(({ RequestItems: { t } }) => {
      items.push(t[0].PutRequest.Item);
      return { UnprocessedItems: { t: t.slice(1) } };
    });
  const long = `${'€'.repeat(3999)}😀${'€'.repeat(200_000)}`;
  const huge = event(1, { bytes: Buffer.alloc(1_000_000), reason: long, node: long, order: [0, long, 0] });
  await new DynamoKeptEvents(client, { table: 't', version: 1 }).write([huge]);
  expect(items.map((item) => 'reason' in item)).toEqual([false, false, true]);
  expect(items[2].reason.S.isWellFormed()).toBe(true);
  for (const item of items) expect(itemBytes(item)).toBeLessThan(MAX_ITEM_BYTES);
});
