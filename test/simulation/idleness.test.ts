import { expect, test, vi } from 'vitest';
import { shardId } from '../../lib/local/memory/kinesis.ts';
import { counting, Deployment, SOURCE, T0 } from './deployment.ts';

async function withTwoSpeakingShards() {
  const flow = new Deployment(counting(), { shards: 2 });
  flow.at(1).send(0, 1);
  flow.send(1, 1);
  await flow.process();
  return flow;
}

/** Shard 0 has an event every ten seconds, and is read at once. */
async function keepShardZeroBusy(flow, from, to) {
  for (let time = from; time <= to; time += 10) {
    flow.at(time).send(0, time);
    await flow.ingest(0);
    await flow.fire();
  }
}

test('a shard that never speaks does not stall windows', async () => {
  const flow = new Deployment(counting(), { shards: 2 });
  await keepShardZeroBusy(flow, 5, 25);
  expect((await flow.status()).heldBy).toMatchObject({ shard: shardId(1), why: 'silent' });
  await keepShardZeroBusy(flow, 35, 45);
  expect(flow.counts()).toEqual([
    '0-10: 1 watermark',
    '10-20: 1 watermark',
    '20-30: 1 watermark',
    '30-40: 1 watermark',
  ]);
});

test.each([
  ['that has spoken', withTwoSpeakingShards, 3],
  ['that has never spoken', async () => new Deployment(counting(), { shards: 2 }), 1],
])('a shard %s, whose ingest is held up, is not taken for idle', async (_, start, inFirstWindow) => {
  const flow = await start();
  flow.at(3).send(1, 3);
  await keepShardZeroBusy(flow, 15, 305);
  const { shards, heldBy } = await flow.status();
  expect(shards[1].state).not.toBe('idle');
  expect(heldBy).toMatchObject({ shard: shardId(1), why: 'unread' });
  expect(flow.counts().filter((row) => row.endsWith('watermark'))).toEqual([]);

  await flow.ingest(1);
  await keepShardZeroBusy(flow, 315, 375);
  expect(flow.counts()[0]).toBe(`0-10: ${inFirstWindow} watermark`);
  expect(flow.ports.kept.events()).toEqual([]);
});

test.each([
  ['gives no answer', async () => 'unknown'],
  ['throws', () => Promise.reject(new Error('connect ETIMEDOUT'))],
])('Kinesis that %s parks nothing', async (_, probe) => {
  const flow = await withTwoSpeakingShards();
  const unreachable = vi.spyOn(flow.ports.streams, 'probe').mockImplementation(probe);
  for (let time = 15; time < 200; time += 10) await keepShardZeroBusy(flow, time, time).catch(() => {});
  expect((await flow.status()).shards.map(({ state }) => state)).toEqual(['active', 'active']);
  expect(flow.counts().filter((row) => row.endsWith('watermark'))).toEqual([]);

  unreachable.mockRestore();
  await keepShardZeroBusy(flow, 205, 215);
  expect(flow.counts()[0]).toBe('0-10: 2 watermark');
});

test.each([
  [0, 1],
  [1, 0],
])('a producer that returns after an idle row loses nothing when shard %i is read first', async (first, second) => {
  const flow = await withTwoSpeakingShards();
  await flow.wait(5);
  expect(flow.counts()).toEqual(['0-10: 2 idle']);

  flow.send(0, 4, 5);
  flow.send(1, 6, 250);
  for (const shard of [first, second]) {
    await flow.ingest(shard);
    await flow.fire();
  }
  await flow.wait(2);
  expect(flow.counts().map((row) => row.split(' ', 2).join(' '))).toEqual(['0-10: 5', '250-260: 1']);
  expect(flow.ports.kept.events()).toEqual([]);
});

test('a clock one hour fast makes nobody late', async () => {
  const flow = new Deployment(counting());
  for (const time of [1, 5, 11, 15, 25]) {
    flow.at(time).send(0, time + 3600);
    await flow.process();
    flow.send(0, time - 1);
    await flow.process();
  }
  expect((await flow.status()).watermark).toBe(T0 + 23_000);
  expect(flow.counts()).toEqual(['0-10: 2 watermark', '10-20: 2 watermark']);
  expect(flow.ports.kept.events()).toEqual([]);
});

test('the last window of a quiet stream is written, and stays open', async () => {
  const flow = await withTwoSpeakingShards();
  await flow.at(20).fire();
  expect(flow.counts()).toEqual([]);
  await flow.wait(2);
  expect(flow.counts()).toEqual(['0-10: 2 idle']);
  expect(await flow.status()).toMatchObject({ quiet: true, watermark: T0 - 1000 });
});

test.each(['ingestion', 'processing'] as const)('under %s time, windows close without traffic', async (time) => {
  const flow = new Deployment({ ...counting(), events: { type: 'source', time } });
  flow.at(8).send(0, 500);
  await flow.at(12).process();
  await flow.wait(2);
  expect(flow.counts()).toEqual([time === 'ingestion' ? '0-10: 1 watermark' : '10-20: 1 watermark']);
});

test('with idle.advance, a timer fires without traffic', async () => {
  const flow = new Deployment({
    events: { ...SOURCE, idle: { advance: true } },
    code: { type: 'process', from: 'events', module: './numbering-5m.ts' },
  });
  flow.at(1).send(0, { id: 7, ts: 1 });
  await flow.process();
  await flow.wait(4);
  expect(flow.rows()).toHaveLength(1);
  await flow.wait(2);
  expect(flow.rows()[1]).toMatchObject({ id: null, previous: 7 });
});

test('a quiet flow stores one item in ten minutes at most', async () => {
  const flow = await withTwoSpeakingShards();
  await flow.wait(5);
  const stored = flow.ports.state.items().length;
  await flow.wait(120);
  expect(flow.ports.state.items().length - stored).toBeLessThanOrEqual(12);
});
