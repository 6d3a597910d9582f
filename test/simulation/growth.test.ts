import { expect, test, vi } from 'vitest';
import { shardId } from '../../lib/local/memory/kinesis.ts';
import { counting, Deployment, SOURCE, T0 } from './deployment.ts';
import { noise } from './noise.ts';

const bytesIn = ({ ports }) => ports.state.items().reduce((sum, { body }) => sum + body.length, 0);

test('a day of backlog, with one shard far ahead, is read in bounded steps and nothing is late', async () => {
  const stepBytes = 20_000;
  const flow = new Deployment(counting({ window: { type: 'tumbling', size: '1h' }, groupBy: ['k'] }), {
    shards: 3,
    settings: { stepBytes, entryBytes: 4000 },
  });
  for (let time = 0; time < 86_400; time += 60) {
    for (const shard of [0, 1, 2]) flow.at(time).send(shard, { k: shard, ts: time, pad: noise(60) });
  }
  const { state } = flow.ports;
  const [after, putIfAbsent] = [state.after.bind(state), state.putIfAbsent.bind(state)];
  let [read, mostRead] = [0, 0];
  vi.spyOn(state, 'after').mockImplementation(async (...args) => {
    const page = await after(...args);
    read += page.items.reduce((sum, { body }) => sum + body.length, 0);
    mostRead = Math.max(mostRead, read);
    return page;
  });
  vi.spyOn(state, 'putIfAbsent').mockImplementation((item) => {
    read = 0;
    return putIfAbsent(item);
  });

  await flow.ingest(0);
  await flow.wait(3);
  for (let batch = 0; batch < 15; batch++) {
    for (const shard of [1, 2]) await flow.deliver(shardId(shard), { limit: 100 });
    await flow.wait(1);
  }
  await flow.wait(3);
  expect(flow.rows().map(({ n }) => n)).toEqual(Array(72).fill(60));
  expect(flow.ports.kept.events()).toEqual([]);
  expect(mostRead).toBeLessThan(4 * stepBytes);
});

test('a shard far ahead is left unread while its keys would not fit in memory', async () => {
  const flow = new Deployment(counting({ groupBy: ['k'] }), {
    shards: 2,
    settings: { stepBytes: 3000, entryBytes: 1000, crowdedKeys: 100, liveKeys: 400 },
  });
  for (let time = 0; time < 86_400; time += 60) {
    for (const shard of [0, 1]) flow.at(time).send(shard, { k: `${shard} ${time}`, ts: time });
  }
  await flow.ingest(0);
  do await flow.wait(1);
  while (await flow.deliver(shardId(1), { limit: 100 }));
  await flow.wait(2);
  expect(flow.rows()).toHaveLength(2880);
  expect(flow.ports.kept.events()).toEqual([]);
});

test.each([
  ['an aggregate', counting({ groupBy: ['k'], aggregates: { n: { count: '*' }, last: { last: 'v' } } }).counts],
  ['a session', counting({ groupBy: ['k'], window: { type: 'session', gap: '5s' } }).counts],
  ['top-n', { type: 'topN', n: 3, orderBy: [{ desc: 'v' }], window: { type: 'tumbling', size: '10s' } }],
])('what %s writes grows with batches and keys, not with events', async (_, node) => {
  const written = async (eventsPerBatch) => {
    const flow = new Deployment({ events: SOURCE, node: { ...node, from: 'events' } });
    // The first batch travels whole, since a new shard has no floor yet.
    flow.send(0, { ts: 0, k: 0, v: '' });
    await flow.process();
    for (let ts = 1; ts <= 20; ts++) {
      flow.at(ts).send(0, ...Array.from({ length: eventsPerBatch }, (_, i) => ({ ts, k: i % 5, v: noise(20) })));
      await flow.process();
    }
    return bytesIn(flow);
  };
  expect(await written(1000)).toBeLessThan(1.1 * (await written(10)));
});

/** The bytes that the state table holds after each stretch of steady traffic, with expired items deleted. */
async function storedBytes(nodes, eventAt) {
  const flow = new Deployment(nodes, {
    settings: { stateTtlMs: 8 * 3_600_000, heartbeatMs: 1_800_000, snapshotAgeMs: 3_600_000, snapshotMinBytes: 1 },
  });
  const sizes = [];
  for (let turn = 1; turn <= 400; turn++) {
    const time = turn * 300;
    flow.at(time).send(0, ...[0, 1, 2, 3].map((i) => ({ ts: time, ...eventAt(4 * turn + i) })));
    await flow.process();
    flow.ports.state.expire(flow.ports.now);
    if (turn % 200 === 0) sizes.push(bytesIn(flow));
    if (turn % 50 === 0) flow.deploy();
  }
  return { flow, sizes };
}

test('a session that never ends takes constant room', async () => {
  const { flow, sizes } = await storedBytes(counting({ window: { type: 'session', gap: '10m' } }), () => ({}));
  expect(sizes[1]).toBeLessThan(1.2 * sizes[0]);
  await flow.wait(2);
  expect(flow.ports.results.rows()).toMatchObject([
    { window: { start: T0 + 300_000 }, row: { n: 1600 }, firedBy: 'idle' },
  ]);
});

const lenient = { size: '10m', allowedLateness: '10m' };

test.each([
  ['rolling windows', counting({ groupBy: ['k'], window: { type: 'rolling', every: '5m', ...lenient } }).counts],
  ['early rows', counting({ groupBy: ['k'], window: { type: 'tumbling', size: '20m', early: '1m' } }).counts],
  ['distinct values', counting({ aggregates: { kinds: { countDistinct: 'k' } } }).counts],
  ['sessions', counting({ groupBy: ['k'], window: { type: 'session', gap: '10m', allowedLateness: '10m' } }).counts],
  ['top-n', { type: 'topN', groupBy: ['k'], n: 1, orderBy: [{ asc: 'id' }], window: { type: 'tumbling', ...lenient } }],
  ['dedupe', { type: 'dedupe', by: ['k'], within: '10m' }],
  ['sort', { type: 'sort' }],
  ['process', { type: 'process', groupBy: ['k'], module: './numbering-10m.ts' }],
])('stored state of %s does not grow with keys that come and go', async (_, node) => {
  const { sizes } = await storedBytes({ events: SOURCE, node: { ...node, from: 'events' } }, (id) => ({
    id,
    k: noise(40),
  }));
  expect(sizes[1]).toBeLessThan(1.2 * sizes[0]);
});
