import { expect, test, vi } from 'vitest';
import { LIMITS } from '../../lib/core/limits.ts';
import { SECOND } from '../../lib/core/time.ts';
import { compileFlow } from '../../lib/flow/compile.ts';
import { shardId } from '../../lib/local/memory/kinesis.ts';
import { counting, Deployment, SOURCE } from './deployment.ts';

const programOf = (nodes) => ({ plan: compileFlow({ name: 'test', nodes }), processes: {} });

test('a branch added in place, which would reject an event, does not take it out of stored windows', async () => {
  const nodes = counting();
  const flow = new Deployment(nodes);
  flow.deploy(programOf(nodes));
  flow.at(2).send(0, { ts: 1, v: 1 }, { ts: 2, v: 'n/a' });
  await flow.process();
  flow.deploy(programOf({ ...nodes, doubled: { type: 'transform', from: 'events', set: { x: 'v * 2' } } }));
  flow.at(15).send(0, { ts: 9, v: 'n/a' }, { ts: 15, v: 4 });
  await flow.process();
  expect(flow.counts()).toEqual(['0-10: 3 watermark']);
  expect(flow.rows('doubled').at(-1).x).toBe(8);
  expect(flow.ports.kept.events().at(-1).reason).toContain('still had it');
});

test('windows close although some idle shard has a record waiting at every step', async () => {
  const flow = new Deployment(counting(), { shards: 12 });
  await flow.fire();
  await flow.wait(1);
  for (let turn = 0; turn < 10; turn++) {
    const time = 70 + turn * 10;
    flow.at(time).send(0, time);
    await flow.ingest();
    flow.at(time + 1).send(turn + 1, time + 1);
    await flow.at(time + 2).fire();
  }
  expect(
    flow
      .counts()
      .filter((row) => row.endsWith('watermark'))
      .slice(0, 2),
  ).toEqual(['70-80: 2 watermark', '80-90: 2 watermark']);
  expect(flow.ports.kept.events()).toEqual([]);
});

test('an idle shard is asked about at most once a second, and still lets windows close', async () => {
  const flow = new Deployment(counting({ window: { type: 'tumbling', size: '100ms' } }), {
    shards: 2,
    settings: { lingerMs: SECOND },
  });
  await flow.fire();
  await flow.wait(1);
  const probe = vi.spyOn(flow.ports.streams, 'probe');
  for (let tenth = 700; tenth < 800; tenth++) {
    flow.at(tenth / 10).send(0, tenth / 10);
    await flow.ingest();
    // Too little time to wait for the next probe.
    await flow.fire(flow.settings.reserveMs + 1);
  }
  expect(probe.mock.calls.filter(([, shard]) => shard === shardId(1)).length).toBeLessThanOrEqual(11);
  expect(flow.counts().length).toBeGreaterThan(50);
});

test('a step too large to pass between two failures still ends', async () => {
  const flow = new Deployment(counting({ groupBy: ['k'] }), { settings: { writesAtOnce: 10 } });
  flow.at(20).send(0, ...Array.from({ length: 95 }, (_, k) => ({ ts: 1, k })), 20);
  await flow.ingest();
  const write = flow.ports.results.write.bind(flow.ports.results);
  let calls = 0;
  flow.ports.results.write = (rows) => (++calls % 3 ? write(rows) : Promise.reject(new Error('throttled')));
  for (let tries = 0; tries < 6; tries++) await flow.fire().catch(() => {});
  expect(flow.rows()).toHaveLength(95);
});

test('a quiet rolling window gives each further row once, as the clock reaches it', async () => {
  const flow = new Deployment(counting({ window: { type: 'rolling', size: '30m', every: '1m' } }));
  flow.at(1).send(0, 1);
  await flow.process();
  const write = vi.spyOn(flow.ports.results, 'write');
  await flow.wait(10);
  expect(flow.rows()).toHaveLength(11);
  flow.deploy();
  await flow.wait(30);
  expect(flow.counts()).toEqual(Array.from({ length: 30 }, (_, at) => `${(at - 29) * 60}-${(at + 1) * 60}: 1 idle`));
  expect(write.mock.calls.flat(2)).toHaveLength(30);
});

test('shards beyond a stuck one are read once the watermark has stood still, however many keys are live', async () => {
  const nodes = { ...counting({ groupBy: ['k'], window: { type: 'tumbling', size: '1d' } }), events: SOURCE };
  const flow = new Deployment(nodes, { shards: 2, settings: { crowdedKeys: 2 } });
  for (let time = 10; time <= 400; time += 10) {
    flow.at(time).send(0, { ts: 1, k: 'stuck' });
    flow.send(1, { ts: time, k: time });
    await flow.process();
  }
  expect((await flow.status()).events).toBe(80);
});

test('a record of more lines than the limit is kept as one rejected event', async () => {
  const flow = new Deployment(counting());
  flow.stream.put(shardId(0), '1\n'.repeat(LIMITS.recordLines + 1));
  flow.at(20).send(0, 1, 20);
  await flow.process();
  expect(flow.counts()).toEqual(['0-10: 1 watermark']);
  expect(flow.ports.kept.events().map(({ reason }) => reason)).toEqual([expect.stringContaining('600000 lines')]);
});

test('a batch of very many whole events is cut into several entries', async () => {
  const flow = new Deployment(counting());
  for (let record = 0; record < 3; record++) flow.stream.put(shardId(0), '{"ts":1}\n'.repeat(90_000));
  const append = vi.spyOn(flow.ports.state, 'putIfAbsent');
  await flow.ingest();
  expect(append.mock.calls.filter(([{ partition }]) => partition.includes('#log#'))).toHaveLength(2);
  await flow.fire();
  await flow.wait(1);
  expect(flow.rows().map(({ n }) => n)).toEqual([270_000]);
});

test('a function that has a shard to itself stops reading the log, and notices when another has written', async () => {
  const flow = new Deployment(counting());
  const read = vi.spyOn(flow.ports.state, 'newest');
  const sendAndIngest = async (times) => {
    for (const time of times) {
      flow.at(time).send(0, time);
      await flow.ingest();
    }
  };
  await sendAndIngest([1, 2, 3, 4, 5, 6, 7, 8]);
  expect(read.mock.calls.filter(([partition]) => partition.includes('#log#'))).toHaveLength(5);
  await flow.fire();
  await flow.wait(1);
  await sendAndIngest([9, 70]);
  await flow.fire();
  expect(flow.counts()).toEqual(['0-10: 9 watermark']);
});
