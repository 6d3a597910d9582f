import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { chartOf } from '../../lib/console/chart.ts';
import { ResultFeed } from '../../lib/console/result-feed.ts';
import { timelineOf } from '../../lib/console/timeline.ts';
import { compileFlow } from '../../lib/flow/compile.ts';
import { CLI, folderWith, ORDERS, PATIENTLY, SHOP, serve, startCommand } from './support.ts';

const MINUTE = 60_000;

function planWith(window) {
  const events = { type: 'source', time: { field: 'ts', outOfOrderness: '10s' } };
  const counts = { type: 'aggregate', from: 'events', window, aggregates: { n: { count: '*' } } };
  return compileFlow({ name: 'a', nodes: { events, counts } });
}

function windowsAt(window, watermark, newest) {
  const status = { watermark: watermark * MINUTE, newestEventTime: newest * MINUTE, shards: [] };
  const { lanes, next } = timelineOf(planWith(window), status);
  const drawn = lanes[0].windows.map(({ start, end, state }) => `${start / MINUTE}-${end / MINUTE} ${state}`);
  return { drawn, next: next.end / MINUTE };
}

test('a window is drawn closed from the moment that the watermark reaches its end', () => {
  expect(windowsAt({ type: 'tumbling', size: '10m' }, 20, 21)).toEqual({
    drawn: ['10-20 closed', '20-30 open', '30-40 upcoming'],
    next: 30,
  });
});

test('a window is drawn revisable for its allowed lateness', () => {
  const window = { type: 'tumbling', size: '10m', allowedLateness: '3m' };
  expect(windowsAt(window, 22, 22).drawn[0]).toBe('10-20 revisable');
  expect(windowsAt(window, 23, 23).drawn[0]).toBe('10-20 closed');
});

test('overlapping windows are all drawn, up to a bound', () => {
  const { drawn } = windowsAt({ type: 'rolling', size: '10m', every: '5m' }, 21, 22);
  expect(drawn).toEqual(['5-15 closed', '10-20 closed', '15-25 open', '20-30 open', '25-35 upcoming']);
  expect(windowsAt({ type: 'rolling', size: '1d', every: '1s' }, 21, 500).drawn.length).toBeLessThanOrEqual(120);
});

test('the chart has the largest groups, with gaps and provisional points', () => {
  const rows = Array.from({ length: 20 }, (_, i) => ({ row: { key: `k${i}`, n: i }, time: 1 }));
  rows.unshift({ row: { key: 'k19', n: 5 }, time: 2, provisional: true });
  const chart = chartOf(rows, { labels: ['key'], measures: ['n'] }, '');
  expect(chart).toMatchObject({ measure: 'n', times: [1, 2], groups: 20, series: { length: 8 } });
  expect(chart.series.slice(-2)).toEqual([
    { label: 'k18', values: [18, null], provisional: [] },
    { label: 'k19', values: [19, 5], provisional: [1] },
  ]);
});

test('results are read again only where they can change, and rows written late or withdrawn are noticed', async () => {
  const plan = planWith({ type: 'tumbling', size: '1m' });
  const result = (minute, firedBy) => ({ row: { minute }, time: minute * MINUTE - 1, firedBy });
  let [stored, now, read] = [[result(1, 'watermark')], 0, []];
  const client = {
    async *query({ from = -Infinity }) {
      read = stored.filter(({ time }) => time >= from).toReversed();
      yield* read;
    },
  };
  const feed = new ResultFeed(client, plan, plan.nodes[1], () => now);
  const look = async (step, minute) => {
    now += 10_000;
    await feed.refresh({ step, watermark: minute * MINUTE });
    return feed.rows.map(({ row, mark }) => `${row.minute} ${mark}`);
  };
  await look(1, 1.5);
  for (let i = 0; i < 3; i++) await look(2, 3.5);
  stored.push(result(2, 'watermark'), result(4, 'idle'));
  expect(await look(2, 3.5)).toEqual(['4 provisional', '2 final', '1 final']);
  expect(read).toHaveLength(2);
  stored = stored.slice(0, 2);
  expect(await look(3, 3.5)).toEqual(['2 final', '1 final']);
});

test('the embedded dev shows late events, and starts afresh only when the flow changes', async () => {
  const server = await serve({ 'flow.yaml': SHOP });
  const status = async () => (await server.get('live')).running.status;
  await status();
  await server.sample('orders', ORDERS);
  await server.post('live/send', { seconds: 0 });
  await expect.poll(async () => (await status()).watermark, PATIENTLY).toBeGreaterThan(Date.UTC(2026, 2, 2, 11));
  await server.sample('orders', ORDERS.split('\n')[0]);
  await server.post('live/send', { seconds: 0 });
  await expect
    .poll(async () => (await server.get('live/table?kind=late&node=&offset=0')).rows[0]?.cells[2], PATIENTLY)
    .toBe(ORDERS.split('\n')[0]);

  await server.edit((flow) => Object.assign(flow.nodes.sales.window, { size: 'long' }));
  expect(await server.get('live')).toMatchObject({
    notes: ['The flow cannot run yet. Finish sales in Design. This is its last valid version.'],
    running: { status: { late: 1 } },
  });
  await server.edit((flow) => Object.assign(flow.nodes.sales.window, { size: '2h' }));
  expect(await status()).toMatchObject({ events: 0, late: 0 });
});

test('nothing is sent to a stack, and a stack that cannot be reached says why', async () => {
  const client = {
    deployment: { plan: planWith({ type: 'session', gap: '1m' }) },
    status: () => Promise.reject(new Error('the token has expired')),
    close() {},
  };
  const server = await serve({ 'flow.yaml': SHOP }, { target: { kind: 'stack', name: 'Stack', client } });
  expect((await server.post('live/send', { seconds: 0 })).status).toBe(403);
  expect((await server.post('live/restart')).status).toBe(403);
  expect((await server.get('live')).notes).toEqual([
    'What is running differs from the flow in the file.',
    'The flow cannot be reached: the token has expired',
  ]);
});

test("the command watches the flow's running dev, finds it again after a restart, and stops cleanly", async () => {
  const folder = folderWith({ 'flow.yaml': SHOP, 'orders.jsonl': ORDERS });
  const first = await startCommand(['dev', 'flow.yaml', '--json'], folder);
  const { line: url, stop } = await startCommand(['console', 'flow.yaml', '--sample', 'orders.jsonl'], folder);
  const get = async (name) => (await fetch(`${url}api/${name}`)).json();
  expect((await get('flow')).samples).toEqual([{ source: 'orders', name: 'orders.jsonl' }]);
  expect(await get('live')).toMatchObject({ target: 'Running dev', canSend: true, notes: [] });
  await first.stop();
  await startCommand(['dev', 'flow.yaml', '--json', '--shards', '2'], folder);
  await expect.poll(async () => (await get('live')).running?.status.shards.length, PATIENTLY).toBe(2);
  expect(await stop()).toBe(0);
});

test.each([
  [['flow.ts'], 'no such file'],
  [['.'], 'is not a file'],
  [['nowhere/flow.yaml'], 'no folder'],
  [['flow.yaml', '--attach', '--shards', '2'], 'only one of'],
  [['flow.yaml', '--sample', 'a', 'b'], 'one sample for each source'],
])('console %j is refused', (args, cause) => {
  const { status, stderr } = spawnSync(process.execPath, [CLI, 'console', ...args], { cwd: folderWith() });
  expect([status, `${stderr}`]).toEqual([2, expect.stringContaining(cause)]);
});
