import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { LIMITS } from '../../lib/core/limits.ts';
import { shardId } from '../../lib/local/memory/kinesis.ts';
import { MemoryResults } from '../../lib/local/memory/results.ts';
import { MAX_BODY_BYTES } from '../../lib/protocol/ports.ts';
import { counting, Deployment } from './deployment.ts';
import { noise } from './noise.ts';

async function closeWindows(flow, time = 100) {
  flow.at(time).send(0, time);
  await flow.process();
}

/** Every call of the state table takes this long. */
function slowDown({ ports }, ms) {
  for (const method of ['putIfAbsent', 'put', 'get', 'newest', 'after']) {
    const original = ports.state[method].bind(ports.state);
    ports.state[method] = (...args) => {
      ports.now += ms;
      return original(...args);
    };
  }
}

test('a batch and a state larger than an item survive a cold start', async () => {
  const flow = new Deployment(counting({ groupBy: ['k'] }));
  const keys = Array.from({ length: 6000 }, () => noise(200));
  for (let round = 0; round < 2; round++) {
    for (let from = 0; from < keys.length; from += 2000) {
      flow.at(5).send(0, ...keys.slice(from, from + 2000).map((k) => ({ k, ts: 5 })));
    }
    await flow.process();
    flow.deploy();
  }
  await closeWindows(flow);
  expect(
    flow
      .rows()
      .map(({ k, n }) => `${k} ${n}`)
      .sort(),
  ).toEqual(keys.map((k) => `${k} 2`).sort());
});

test('a key and an event larger than an item are counted, or kept whole when late', async () => {
  const flow = new Deployment(counting({ groupBy: ['k'] }));
  const k = noise(2 * MAX_BODY_BYTES);
  flow.at(5).send(0, { k, ts: 5 });
  await flow.process();
  await closeWindows(flow);
  flow.send(0, { k, ts: 6 });
  await flow.process();
  expect(flow.rows().map((row) => [row.k === k, row.n])).toEqual([[true, 1]]);
  expect(flow.ports.kept.events('late').map(({ bytes }) => JSON.parse(`${bytes}`).k === k)).toEqual([true]);
});

test('a row that the table refuses is kept and reported, and stops nothing else', async () => {
  const flow = new Deployment(counting({ groupBy: ['k'] }));
  flow.ports.results = new MemoryResults(1000);
  flow.deploy();
  const k = noise(2000);
  flow.at(5).send(0, { k, ts: 5 }, { k: 'small', ts: 5 });
  flow.at(100).send(0, 100);
  await flow.ingest();
  expect(await flow.fire()).toMatchObject({ outcome: 'done', rejected: 1 });
  expect(flow.rows()).toMatchObject([{ k: 'small', n: 1 }]);
  const kept = flow.ports.kept.events('rejected');
  expect(kept).toMatchObject([{ node: 'counts', reason: expect.stringContaining('larger than 1000 bytes') }]);
  expect(JSON.parse(`${kept[0].bytes}`)).toMatchObject({ k, n: 1 });
  await flow.wait(2);
  expect((await flow.status()).rejected).toBe(1);
});

test('a batch longer than an invocation resumes, and counts once', async () => {
  const flow = new Deployment(counting(), { settings: { entryBytes: 200 } });
  for (let i = 0; i < 200; i++) flow.at(5).send(0, 5);
  slowDown(flow, 1000);
  const deliver = () => flow.deliver(shardId(0), { timeoutMs: 25_000 });
  const reports = [];
  for (let report = await deliver(); report; report = await deliver()) reports.push(report);
  expect(reports.length).toBeGreaterThan(2);
  expect(reports.reduce((sum, { events }) => sum + events, 0)).toBe(200);
  await closeWindows(flow, 1000);
  expect(flow.counts()).toEqual(['0-10: 200 watermark']);
});

test.each(['warm', 'cold'])(
  'rows that take longer to write than an invocation lasts all arrive, from %s starts',
  async (start) => {
    const flow = new Deployment(counting({ groupBy: ['k'] }));
    flow.at(5).send(0, ...Array.from({ length: 20_000 }, (_, k) => ({ k, ts: 5 })));
    flow.at(100).send(0, 100);
    await flow.ingest();
    const { results } = flow.ports;
    const write = results.write.bind(results);
    results.write = (rows) => {
      flow.ports.now += 5 * rows.length;
      return write(rows);
    };
    let calls = 0;
    for (let outcome = ''; outcome !== 'done' && calls < 20; calls++) {
      if (start === 'cold') flow.deploy();
      const began = flow.ports.now;
      ({ outcome } = await flow.fire(45_000));
      expect(flow.ports.now - began).toBeLessThan(45_000);
    }
    expect(calls).toBeGreaterThan(2);
    expect(flow.counts().filter((row) => row === '0-10: 1 watermark')).toHaveLength(20_000);
  },
);

test('a replay longer than an invocation resumes', async () => {
  const flow = new Deployment(counting(), { settings: { snapshotMinBytes: Infinity } });
  for (let time = 1; time <= 100; time++) {
    flow.at(time).send(0, time);
    await flow.process();
  }
  flow.at(200).send(0, 200);
  await flow.ingest();
  slowDown(flow, 2000);
  flow.deploy();
  let calls = 1;
  while ((await flow.fire(45_000)).outcome !== 'done' && calls < 50) calls++;
  expect(calls).toBeGreaterThan(1);
  expect(flow.counts()).toContain('90-100: 10 watermark');
  expect(flow.counts()).toContain('100-110: 1 watermark');
});

test('a gzip bomb is rejected whole, and its neighbours count', async () => {
  const flow = new Deployment(counting());
  const member = gzipSync(Buffer.alloc(LIMITS.unpackedRecordBytes, ' '));
  const bomb = Buffer.concat(Array(25).fill(member));
  flow.at(5).send(0, 4);
  flow.stream.put(shardId(0), bomb);
  flow.send(0, 5);
  await closeWindows(flow);
  expect(flow.counts()).toEqual(['0-10: 2 watermark']);
  expect(flow.ports.kept.events('rejected').map(({ bytes }) => bomb.equals(bytes))).toEqual([true]);
});
