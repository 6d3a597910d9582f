import { createHash } from 'node:crypto';
import { KinesisClient, ListShardsCommand, PutRecordsCommand, type PutRecordsInput } from '@aws-sdk/client-kinesis';
import { mockClient } from 'aws-sdk-client-mock';
import fc from 'fast-check';
import { afterEach, expect, test, vi } from 'vitest';
import { devClients } from '../../lib/client/connect.ts';
import { Client, SendError } from '../../lib/client/index.ts';
import { programOf } from '../../lib/flow/program.ts';
import { devDeployment } from '../../lib/local/dev/resources.ts';
import { totalsFlow } from './flows.ts';

// Pauses pass at once, and move the clock.
vi.mock('node:timers/promises', () => ({ setTimeout: async (ms: number) => void vi.advanceTimersByTime(ms) }));
vi.useFakeTimers({ toFake: ['Date', 'performance'] });

const kinesis = mockClient(KinesisClient);
afterEach(() => void kinesis.reset());

const SPACE = 2n ** 128n;
const md5 = (key: string) => BigInt(`0x${createHash('md5').update(key).digest('hex')}`);

/** A stream that stores each call's records in reverse, and refuses those that `refuses` picks. */
function setUp(shardCount: number, refuses: () => boolean = () => false) {
  const stream = {
    generation: 0,
    shardCount,
    calls: [] as { shard: string; stored: boolean; events: { n: number; k: string }[]; bytes: number; at: number }[][],
    shardOf: (hash: bigint) => `${stream.generation}-${(hash * BigInt(stream.shardCount)) / SPACE}`,
    stored: () => stream.calls.flatMap((call) => call.toReversed()).filter(({ stored }) => stored),
  };
  kinesis.on(ListShardsCommand).callsFake(async () => ({
    Shards: Array.from({ length: stream.shardCount }, (_, i) => ({
      ShardId: `${stream.generation}-${i}`,
      HashKeyRange: {
        StartingHashKey: `${(SPACE * BigInt(i) + BigInt(stream.shardCount - 1)) / BigInt(stream.shardCount)}`,
      },
    })),
  }));
  kinesis.on(PutRecordsCommand).callsFake(async ({ Records = [] }: PutRecordsInput) => {
    const call = Records.map(({ Data = new Uint8Array(), ExplicitHashKey = '', PartitionKey = '' }) => ({
      shard: stream.shardOf(BigInt(ExplicitHashKey)),
      stored: !refuses(),
      events: JSON.parse(`[${Buffer.from(Data).toString().trim().replaceAll('\n', ',')}]`),
      bytes: Data.length + PartitionKey.length,
      at: performance.now(),
    }));
    stream.calls.push(call);
    return {
      Records: call.map(({ shard, stored }) => (stored ? { ShardId: shard } : { ErrorCode: 'InternalFailure' })),
    };
  });
  const aws = devClients({ kinesis: 'http://127.0.0.1:1', dynamodb: 'http://127.0.0.1:1' });
  return { stream, client: new Client(devDeployment(programOf(totalsFlow()).plan), aws) };
}

const events = (count: number, size = 0) =>
  Array.from({ length: count }, (_, n) => ({ n, k: `key-${n % 17}`, pad: 'x'.repeat(size) }));
const ascending = (numbers: number[]) => numbers.toSorted((a, b) => a - b);
const upTo = (count: number) => Array.from({ length: count }, (_, n) => n);

test('through partial failures each event is stored once, in order, and no shard runs ahead', async () => {
  const refusals = fc.array(fc.boolean(), { maxLength: 40, size: 'max' });
  const property = fc.asyncProperty(
    fc.integer({ min: 1, max: 7 }),
    fc.boolean(),
    refusals,
    async (shards, keyed, script) => {
      const left = [...script];
      const { stream, client } = setUp(shards, () => left.pop() ?? false);
      const summary = await client.send(events(120, 20_000), { key: keyed ? 'k' : undefined });
      const stored = stream.stored();
      expect(summary).toMatchObject({
        events: 120,
        records: stored.length,
        retries: stream.calls.flat().length - stored.length,
      });
      expect(ascending(stored.flatMap((record) => record.events.map(({ n }) => n)))).toEqual(upTo(120));
      for (const shard of new Set(stored.map((record) => record.shard))) {
        const held = stored.filter((record) => record.shard === shard).flatMap((record) => record.events);
        expect(held.map(({ n }) => n)).toEqual(ascending(held.map(({ n }) => n)));
        if (keyed) expect(new Set(held.map(({ k }) => stream.shardOf(md5(k))))).toEqual(new Set([shard]));
      }
      const landed = new Set<number>();
      let offered = 0;
      for (const call of stream.calls) {
        const numbers = ascending(call.flatMap((record) => record.events.map(({ n }) => n)));
        if (numbers[numbers.length - 1] >= offered) {
          expect(landed.size).toBe(offered);
          expect(numbers).toEqual(upTo(numbers.length).map((n) => n + offered));
          offered += numbers.length;
        }
        for (const record of call) for (const { n } of record.stored ? record.events : []) landed.add(n);
      }
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 25 });
});

test('lines are packed, and spread evenly without a key', async () => {
  const { stream, client } = setUp(4);
  await client.send(events(1000));
  expect(stream.calls.map((call) => call.map((record) => record.events.length))).toEqual([[250, 250, 250, 250]]);
});

test('a call stays within the limits of PutRecords on a wide stream', async () => {
  const { stream, client } = setUp(600);
  await client.send([...events(700), ...events(12, 1_000_000)]);
  expect(stream.stored().flatMap((record) => record.events)).toHaveLength(712);
  for (const call of stream.calls) {
    expect(call.length).toBeLessThanOrEqual(500);
    expect(call.reduce((sum, { bytes }) => sum + bytes, 0)).toBeLessThanOrEqual(5 * 2 ** 20);
  }
});

test.each([2, 8])('a reshard from 4 to %i shards keeps each key in order, and is followed', async (count) => {
  const { stream, client } = setUp(4);
  const onProgress = () => Object.assign(stream, { generation: 1, shardCount: count });
  await client.send(events(400, 20_000), { key: 'k', onProgress });
  const stored = stream.stored().flatMap((record) => record.events);
  for (const key of new Set(stored.map(({ k }) => k))) {
    const numbers = (list: typeof stored) => list.filter(({ k }) => k === key).map(({ n }) => n);
    expect(numbers(stored)).toEqual(numbers(events(400)));
  }
  const afterNotice = stream.calls.slice(2).flat();
  expect(afterNotice.length).toBeGreaterThan(0);
  for (const { shard, events } of afterNotice) for (const { k } of events) expect(stream.shardOf(md5(k))).toBe(shard);
});

test('a key that is not text is placed by its JSON, and events without it are counted', async () => {
  const { stream, client } = setUp(64);
  await client.send([{ user: { id: 2n ** 60n } }], { key: 'user.id' });
  expect(stream.calls[0][0].shard).toBe(stream.shardOf(md5('1152921504606846976')));
  expect(await client.send([{ k: 1 }, { K: 1 }], { key: 'k' })).toMatchObject({ events: 2, withoutKey: 1 });
});

test('an event that just fits is sent; a larger one stops the input there', async () => {
  const { stream, client } = setUp(1);
  const sized = (bytes: number) => `{"n":"${'x'.repeat(bytes - 8)}"}`;
  const error = await client.send([sized(1_048_567), sized(1_048_568), { n: 3 }]).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(SendError);
  expect(error).toMatchObject({
    sent: 1,
    message: expect.stringMatching(/line 2 has 1048568 bytes.*room for 1048567/),
  });
  expect(stream.stored().map(({ bytes }) => bytes)).toEqual([2 ** 20]);
});

test.each([[new Date()], [[1]], [{ v: Number.NaN }], ['{\n}']])('%j is refused, naming its place', async (event) => {
  await expect(setUp(1).client.send([{ n: 0 }, event])).rejects.toMatchObject({
    sent: 1,
    message: expect.stringMatching(/^Event 2 cannot/),
  });
});

test('a throttled call is tried again, and any other failure is told even while the input is silent', async () => {
  const { client } = setUp(1);
  const failure = (name: string) => Object.assign(new Error(name), { name });
  kinesis
    .on(PutRecordsCommand)
    .rejectsOnce(failure('ProvisionedThroughputExceededException'))
    .resolvesOnce({ Records: [{ ShardId: '0-0' }] })
    .rejects(failure('AccessDeniedException'));
  async function* input() {
    yield { n: 0 };
    await new Promise(setImmediate);
    yield { n: 1 };
    await new Promise(() => {});
  }
  await expect(client.send(input())).rejects.toThrow(
    'AccessDeniedException. Events sent from the start of the input: 1.',
  );
});

test('it gives up on a stream that refuses everything', async () => {
  await expect(setUp(2, () => true).client.send(events(4))).rejects.toThrow(/two minutes: InternalFailure/);
});

test('`rate` spreads events over time', async () => {
  const { stream, client } = setUp(1);
  const start = performance.now();
  await client.send(events(101), { rate: 10 });
  let sent = 0;
  for (const [{ at, events }] of stream.calls) {
    sent += events.length;
    expect(sent).toBeLessThanOrEqual((at - start) / 100 + 1.01);
  }
  expect(sent).toBe(101);
  expect(performance.now() - start).toBeCloseTo(10_000, -2);
});
