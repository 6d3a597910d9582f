import { expect, test, vi } from 'vitest';
import { FlowStoppedError } from '../../lib/core/errors.ts';
import { DAY } from '../../lib/core/time.ts';
import { shardId } from '../../lib/local/memory/kinesis.ts';
import { MemoryResults } from '../../lib/local/memory/results.ts';
import { checkDeployable } from '../../lib/protocol/guard.ts';
import { programOfNodes } from '../model/program.ts';
import { counting, Deployment, SOURCE, T0 } from './deployment.ts';

const DAYS = 24 * 60;

async function stopOf(call: Promise<unknown>) {
  const error = await call.then(
    () => undefined,
    (thrown) => thrown,
  );
  expect(error).toBeInstanceOf(FlowStoppedError);
  return error;
}

/** One window has closed, and the next holds one event. */
async function running(options = {}) {
  const flow = new Deployment(counting(), options);
  flow.at(15).send(0, 1, 2, 15);
  await flow.process();
  expect(flow.counts()).toEqual(['0-10: 2 watermark']);
  return flow;
}

test('process code that throws stops the flow, and once it is fixed nothing is lost', async () => {
  const flow = new Deployment({
    events: SOURCE,
    code: { type: 'process', from: 'events', module: './numbering-1h.ts' },
  });
  const fixed = flow.program;
  const onEvent = (event, context) => {
    fixed.processes.code.onEvent(event, context);
    if (event.id === 'secret') throw new Error('cannot do it');
  };
  flow.deploy({ ...fixed, processes: { code: { ...fixed.processes.code, onEvent } } });
  flow.at(10).send(0, { id: 1, ts: 1 }, { id: 2, ts: 5 });
  await flow.process();
  flow.send(0, { id: 'secret', ts: 6 }, { id: 4, ts: 10 });
  await flow.ingest();

  for (const time of [10, 11]) {
    const error = await stopOf(flow.at(time).fire());
    expect(error).toMatchObject({ code: 'process-failed', node: 'code', event: { id: 'secret' } });
    expect(error.message).toMatch(/"code".*shardId-000000000000.*cannot do it/);
    expect(error.message).not.toContain('secret');
  }
  expect((await flow.status()).stopped).toMatchObject({ code: 'process-failed' });

  flow.at(20).send(0, { id: 5, ts: 20 });
  await flow.ingest();
  flow.deploy(fixed);
  await flow.fire();
  expect(flow.rows().map(({ id, n }) => `${id}:${n}`)).toEqual(['1:1', '2:2', 'secret:3', '4:4']);
  expect((await flow.status()).stopped).toBeNull();
});

test('a changed flow is refused before it touches data, and a rollback goes on', async () => {
  const flow = await running();
  const original = flow.program;
  const changed = programOfNodes(counting({ window: { type: 'tumbling', size: '20s' } }));
  const stored = flow.ports.state.items();
  const refusal = await stopOf(checkDeployable(flow.ports.state, changed.plan));
  expect(refusal).toMatchObject({
    code: 'flow-changed',
    message: expect.stringMatching(/"counts".*window\.size.*version/s),
  });
  expect(flow.ports.state.items()).toEqual(stored);

  flow.deploy(changed);
  flow.at(25).send(0, 16, 25);
  expect((await stopOf(flow.ingest())).code).toBe('flow-changed');
  expect((await stopOf(flow.fire())).code).toBe('flow-changed');

  await checkDeployable(flow.ports.state, original.plan);
  flow.deploy(original);
  await flow.process();
  expect(flow.counts()).toEqual(['0-10: 2 watermark', '10-20: 2 watermark']);
  expect((await flow.status()).stopped).toBeNull();
});

test('a changed flow cannot write to a shard that had not spoken', async () => {
  const flow = new Deployment(counting(), { shards: 2 });
  const original = flow.program;
  flow.at(5).send(0, 5);
  await flow.process();
  flow.deploy(programOfNodes(counting({ groupBy: ['k'] })));
  flow.at(15).send(1, 6, 15);
  expect((await stopOf(flow.ingest())).code).toBe('flow-changed');
  flow.deploy(original);
  flow.send(0, 15);
  await flow.process();
  expect(flow.counts()).toEqual(['0-10: 2 watermark']);
});

test('a new idle time and a new output name deploy in place', async () => {
  const flow = await running();
  const renamed = programOfNodes({ events: { ...SOURCE, idle: { after: '5m' } }, totals: counting().counts });
  await checkDeployable(flow.ports.state, renamed.plan);
  flow.deploy(renamed);
  flow.at(25).send(0, 16, 25);
  await flow.process();
  expect(flow.counts('totals')).toEqual(['10-20: 2 watermark']);
});

test('a raised version reads the stream afresh, and a rollback finds the old state untouched', async () => {
  const flow = await running();
  const [original, originalResults] = [flow.program, flow.ports.results];
  const raised = programOfNodes(counting({ window: { type: 'tumbling', size: '20s' } }), 2);
  await checkDeployable(flow.ports.state, raised.plan);
  flow.ports.results = new MemoryResults();
  flow.deploy(raised);
  flow.at(25).send(0, 16, 25);
  await flow.process();
  expect(flow.counts()).toEqual(['0-20: 4 watermark']);

  await checkDeployable(flow.ports.state, original.plan);
  flow.ports.results = originalResults;
  flow.deploy(original);
  await flow.process();
  expect(flow.counts()).toEqual(['0-10: 2 watermark', '10-20: 2 watermark']);
  expect(await flow.status()).toMatchObject({ events: 5, late: 0 });
});

test('only windows whose start the stream no longer held are partial', async () => {
  const flow = new Deployment(counting({ window: { type: 'tumbling', size: '12h' } }), { retentionMs: DAY });
  for (let hour = 0; hour <= 39; hour++) flow.at(hour * 3600 + 60).send(0, hour * 3600 + 60);
  await flow.at(39.5 * 3600).process();
  const expected = ['43200-86400: 8 watermark partial', '86400-129600: 12 watermark'];
  expect(flow.counts()).toEqual(expected);
  flow.deploy();
  await flow.wait(2);
  expect(flow.counts().at(-1)).toBe('129600-172800: 4 idle');
});

test('a flow that is slow to start on an old stream marks more windows partial, and does not stop', async () => {
  const flow = new Deployment(counting({ window: { type: 'tumbling', size: '10m' } }), { shards: 2, retentionMs: DAY });
  for (let time = 30; time < 2 * 86_400; time += 60) flow.at(time).send(0, time);
  const crossingSilence = vi.spyOn(flow.ports.streams, 'probe').mockResolvedValue('unknown');
  await flow.at(2 * 86_400).fire();
  await flow.wait(25);
  crossingSilence.mockRestore();
  await flow.process();
  await flow.wait(2);
  expect(flow.counts().slice(0, 2)).toEqual(['87600-88200: 5 watermark partial', '88200-88800: 10 watermark']);
});

test('a closed shard that expires unread while the flow starts does not hold it up', async () => {
  const flow = new Deployment(counting({ window: { type: 'tumbling', size: '1h' } }), { retentionMs: DAY });
  flow.at(100).send(0, 100);
  flow.stream.split(shardId(0));
  for (const time of [3000, 4000, 8000]) flow.at(time).send(1, time);
  await flow.at(86_400).fire();
  await flow.wait(10);
  await flow.process();
  await flow.wait(2);
  expect(flow.counts()).toEqual(['0-3600: 1 watermark partial', '3600-7200: 1 watermark', '7200-10800: 1 idle']);
});

test('old events on a young stream make no partial window', async () => {
  const flow = new Deployment(counting());
  flow.send(0, -30 * 86_400, 0);
  await flow.process();
  expect(flow.counts()).toEqual(['-2592000--2591990: 1 watermark']);
});

test('a stream recreated under the same name stops the flow', async () => {
  const flow = await running();
  flow.at(100).ports.streams.create('events');
  expect((await stopOf(flow.wait(30))).code).toBe('stream-recreated');
  expect((await flow.status()).stopped).toMatchObject({ code: 'stream-recreated' });
});

test.each([
  ['fire goes on running', (flow) => flow.wait(2 * DAYS, 60)],
  ['fire is down too', (flow) => flow.at(2 * 86_400).fire()],
  [
    'ingest is back first',
    (flow) => {
      flow.at(2 * 86_400).send(0, 2 * 86_400);
      return flow.process();
    },
  ],
])('records that expire unread stop the flow when %s', async (_, outage) => {
  const flow = await running({ retentionMs: DAY });
  flow.send(0, 16);
  expect((await stopOf(outage(flow))).code).toBe('records-expired');
  expect(flow.counts()).not.toContain('10-20: 1 watermark');
});

test('a stream that is quiet for longer than its retention and the time to live goes on', async () => {
  const flow = await running({ retentionMs: DAY });
  for (let day = 0; day < 30; day++) {
    await flow.wait(DAYS, 120);
    flow.ports.state.expire(flow.ports.now);
    flow.deploy();
  }
  flow.send(0, 16, 30 * 86_400);
  await flow.process();
  expect(flow.counts()).toEqual(['0-10: 2 watermark', '10-20: 2 watermark']);
});

test('ingest refuses to go on while fire is overdue, and resumes after it', async () => {
  const flow = await running({ retentionMs: 30 * DAY });
  const sendDaily = async () => {
    for (let day = 1; day < 14; day++) {
      flow.at(day * 86_400).send(0, day * 86_400);
      await flow.ingest();
    }
  };
  expect((await stopOf(sendDaily())).code).toBe('fire-overdue');
  const days = (flow.ports.now - T0) / DAY;
  await flow.fire();
  await flow.process();
  expect((await flow.status()).events).toBe(3 + days);
});

test('a gap in the unread part of a log stops the flow', async () => {
  const flow = await running();
  const before = new Set(flow.ports.state.items());
  flow.send(0, 16);
  await flow.ingest();
  const lost = flow.ports.state.items().filter((item) => !before.has(item));
  flow.at(25).send(0, 25);
  await flow.ingest();
  flow.ports.state.deleteWhere((item) => lost.includes(item));
  expect((await stopOf(flow.fire())).code).toBe('state-expired');
  expect(flow.counts()).toEqual(['0-10: 2 watermark']);
});

test('state that expired during an outage stops the flow, rather than starting it again', async () => {
  const flow = await running({ retentionMs: 90 * DAY });
  flow.at(30 * 86_400).ports.state.expire(flow.ports.now);
  flow.deploy();
  flow.send(0, 16, 30 * 86_400);
  await stopOf(flow.ingest());
  expect((await stopOf(flow.fire())).code).toBe('state-expired');
  expect(flow.counts()).toEqual(['0-10: 2 watermark']);
});

test('more live keys than the limit stop the flow, and nothing is lost', async () => {
  const flow = new Deployment(counting({ groupBy: ['k'] }), { settings: { liveKeys: 100 } });
  flow.at(5).send(0, ...Array.from({ length: 150 }, (_, k) => ({ k, ts: 5 })));
  await flow.process();
  expect(await stopOf(flow.fire())).toMatchObject({
    code: 'limit-exceeded',
    message: expect.stringContaining('"counts"'),
  });

  flow.settings.liveKeys = 200;
  flow.deploy();
  flow.at(15).send(0, 15);
  await flow.process();
  expect(flow.counts()).toEqual(Array(150).fill('0-10: 1 watermark'));
});

test('the keys of a topN count double, since each holds rows', async () => {
  const { events, counts } = counting({ groupBy: ['k'] });
  const best = { type: 'topN', from: 'events', window: counts.window, groupBy: ['k'], n: 1, orderBy: [{ desc: 'ts' }] };
  const flow = new Deployment({ events, counts, best }, { settings: { liveKeys: 100 } });
  flow.at(5).send(0, ...Array.from({ length: 60 }, (_, k) => ({ k, ts: 5 })));
  await flow.process();
  expect((await stopOf(flow.fire())).message).toMatch(/"best" holds 60 keys.* room for 50\./);
});
