import { GetItemCommand, QueryCommand, UpdateItemCommand } from '@aws-sdk/client-dynamodb';
import { mockClient } from 'aws-sdk-client-mock';
import { expect, test } from 'vitest';
import { dynamoClient } from '../../lib/aws/clients.ts';
import { DynamoLease } from '../../lib/aws/lease.ts';
import { DynamoStateStore } from '../../lib/aws/state-store.ts';
import { STATE_TABLE } from '../../lib/aws/tables.ts';
import { awsError, embeddedServices, MOCKED } from './embedded.ts';

const embedded = embeddedServices();
const CONDITION_FAILED = awsError('ConditionalCheckFailedException');
const item = { pk: { S: 'log' }, n: { N: '3' }, body: { B: Uint8Array.of(1) } };

function mocked() {
  const client = dynamoClient(MOCKED);
  return { mock: mockClient(client), state: new DynamoStateStore(client, 't'), lease: new DynamoLease(client, 't', 1) };
}

test('expiry is stored in seconds, and never earlier than asked', async () => {
  const table = await embedded.table(STATE_TABLE);
  const state = new DynamoStateStore(embedded.dynamodb, table);
  await state.put({ partition: 'log', index: 1, body: Uint8Array.of(1), expiresAt: 1_700_000_000_001 });
  await state.put({ partition: 'log', index: 2, body: Uint8Array.of(1) });
  expect((await embedded.scan(table)).map(({ expiresAt }) => expiresAt)).toEqual([{ N: '1700000001' }, undefined]);
});

test('every read is consistent', async () => {
  const { mock, state } = mocked();
  mock.on(GetItemCommand).resolves({});
  mock.on(QueryCommand).resolves({ Items: [] });
  await Promise.all([state.get('log', 1), state.newest('log'), state.after('log', 0, 10)]);
  expect(mock.calls().map(({ args }) => args[0].input.ConsistentRead)).toEqual([true, true, true]);
});

test('an empty page does not end a log', async () => {
  const { mock, state } = mocked();
  mock.callsFake(({ ExclusiveStartKey }) =>
    ExclusiveStartKey ? { Items: [item], LastEvaluatedKey: item } : { Items: [], LastEvaluatedKey: item },
  );
  expect(await state.newest('log')).toMatchObject({ index: 3 });
  expect(await state.after('log', 0, 1)).toMatchObject({ items: [{ index: 3 }], more: true });
});

test('only a failed condition means that the key is taken', async () => {
  const { mock, state } = mocked();
  const put = () => state.putIfAbsent({ partition: 'log', index: 1, body: Uint8Array.of(1) });
  mock.rejectsOnce(CONDITION_FAILED).rejectsOnce(awsError('InternalServerError'));
  expect(await put()).toBe(false);
  await expect(put()).rejects.toThrow('InternalServerError');
});

test('a lease survives a resent acquire, and each version has its own', async () => {
  const table = await embedded.table(STATE_TABLE);
  const [first, second] = [1, 2].map((version) => new DynamoLease(embedded.dynamodb, table, version));
  expect([await first.acquire('a', 0, 10), await first.acquire('a', 0, 10)]).toEqual([true, true]);
  expect([await second.acquire('b', 0, 10), await first.acquire('b', 0, 10)]).toEqual([true, false]);
  expect([await first.release('a'), await first.release('a'), await first.renew('a', 20)]).toEqual([
    false,
    true,
    false,
  ]);
});

test('a lease that is freed just before it can be marked dirty is taken, so the nudge is not lost', async () => {
  const { mock, lease } = mocked();
  mock.on(UpdateItemCommand).rejectsOnce(CONDITION_FAILED).rejectsOnce(CONDITION_FAILED).resolvesOnce({});
  expect(await lease.acquire('a', 0, 10)).toBe(true);
});
