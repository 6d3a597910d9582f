import { BatchWriteItemCommand, GetItemCommand, PutItemCommand, ScanCommand } from '@aws-sdk/client-dynamodb';
import { expect, test } from 'vitest';
import { DynamoLease } from '../../lib/aws/lease.ts';
import { DynamoStateStore } from '../../lib/aws/state-store.ts';
import { MeteredTables } from '../../lib/local/estimate/metered-tables.ts';
import { Usage } from '../../lib/local/estimate/usage.ts';

function setUp() {
  const usage = new Usage(0);
  const tables = new MeteredTables({ usage, now: () => 0 });
  const client = { send: async (command: object) => tables.answer(command) } as never;
  return { usage, tables, client, state: new DynamoStateStore(client, 'state') };
}

/** Its names and keys take 10 bytes. */
const item = (bytes: number) => ({ pk: { S: 'p' }, sk: { S: 's' }, text: { S: 'x'.repeat(bytes - 10) } });
const put = (Item: object, more = {}) => new PutItemCommand({ TableName: 'results', Item: Item as never, ...more });
const entry = (index: number, bytes = 10) => ({ partition: 'log', index, body: Buffer.alloc(bytes, index) });

test.each([
  [10, 1],
  [1024, 1],
  [1025, 2],
  [5000, 5],
])('writing %i bytes takes %i units', (bytes, units) => {
  const { tables, usage } = setUp();
  tables.answer(put(item(bytes)));
  expect(usage.writes).toEqual({ units, tableBytes: bytes + 100, indexBytes: 0 });
});

test('an overwrite is billed by the larger item, and stores only the new one', () => {
  const { tables, usage } = setUp();
  tables.answer(put(item(3000)));
  tables.answer(put(item(10)));
  expect(usage.writes).toMatchObject({ units: 6, tableBytes: 110 });
});

test('a failed condition is billed and stores nothing', async () => {
  const { state, usage } = setUp();
  expect([await state.putIfAbsent(entry(1)), await state.putIfAbsent(entry(1, 2500))]).toEqual([true, false]);
  expect(usage.writes.units).toBe(1 + 3);
  expect((await state.get('log', 1))?.body).toHaveLength(10);
});

test('each item of a batch is rounded by itself, and again in the index', () => {
  const { tables, usage } = setUp();
  const requests = ['a', 'b'].map((S) => ({ PutRequest: { Item: { ...item(10), sk: { S }, timePk: { S } } } }));
  tables.answer(new BatchWriteItemCommand({ RequestItems: { results: requests } }));
  expect(usage.writes.units).toBe(4);
});

test('a query is rounded as a whole, and finding nothing takes a unit', async () => {
  const { state, tables, usage } = setUp();
  for (const index of [10, 9, 2, 1]) await state.put(entry(index, 1500));
  expect((await state.after('log', 1, 100)).items.map(({ index }) => index)).toEqual([2, 9, 10]);
  expect(usage.readUnits).toBe(2);
  tables.answer(new GetItemCommand({ TableName: 'results', Key: item(10) }));
  expect(usage.readUnits).toBe(3);
  expect((await state.newest('log'))?.index).toBe(10);
});

test('state is stored until it expires', async () => {
  const { state, usage } = setUp();
  await state.put({ ...entry(1, 10_000), expiresAt: 5000 });
  expect(usage.writes.tableBytes).toBe(0);
  expect(usage.expiringByteMs / 5000 / 10_125).toBeCloseTo(1, 2);
});

test('the real lease works on it', async () => {
  const lease = new DynamoLease(setUp().client, 'state', 1);
  expect(await lease.acquire('a', 0, 10)).toBe(true);
  expect(await lease.acquire('b', 5, 15)).toBe(false);
  expect([await lease.release('a'), await lease.release('a')]).toEqual([false, true]);
  expect([await lease.acquire('b', 6, 16), await lease.acquire('c', 16, 26)]).toEqual([true, true]);
});

test('a call that it cannot meter is refused, not left out of the bill', () => {
  const { tables } = setUp();
  expect(() => tables.answer(new ScanCommand({ TableName: 'state' }))).toThrow('Cannot simulate');
  expect(() => tables.answer(put(item(10), { ConditionExpression: 'size(text) < :n' }))).toThrow('Cannot simulate');
});
