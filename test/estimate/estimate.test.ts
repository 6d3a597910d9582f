import { spawnSync } from 'node:child_process';
import { Readable } from 'node:stream';
import { expect, test } from 'vitest';
import { ALARMS } from '../../lib/aws/defaults.ts';
import { packagePath } from '../../lib/core/package-root.ts';
import { sourcesOf } from '../../lib/flow/plan.ts';
import { programOf } from '../../lib/flow/program.ts';
import { type Estimate, type EstimateOptions, estimate } from '../../lib/local/estimate/estimate.ts';
import { shardsNeeded } from '../../lib/local/estimate/traffic.ts';
import { eventLines } from '../../lib/local/file-events.ts';

const SECONDS_PER_MONTH = 730 * 3600;
const KEYS = 20;
const SAMPLE = Array.from({ length: 40 }, (_, id) =>
  JSON.stringify({ id, ts: 1767225600000 + id, key: `k${id % KEYS}` }),
);
const SOURCE = { type: 'source', time: { field: 'ts', outOfOrderness: '2h' } };
const MINUTES = { type: 'tumbling', size: '1m' };
const counts = (window: object, from = 'events') => ({
  type: 'aggregate',
  from,
  window,
  groupBy: ['key'],
  aggregates: { n: { count: '*' } },
});

/** Long batches and a high enough rate keep the simulated span, and so the test, short. */
async function billFor(nodes: object, options: Partial<EstimateOptions> = {}, lines = SAMPLE) {
  const program = programOf({ name: 'test', nodes: { events: SOURCE, ...nodes } } as never);
  const sample = [];
  const stream = Readable.from([Buffer.from(lines.join('\n'))]);
  for await (const events of eventLines(stream, sourcesOf(program.plan)[0], 'sample')) sample.push(...events);
  return estimate(program, new Map([['events', sample]]), { rate: 14, batchingWindow: 10, ...options });
}
const quantity = ({ charges }: Estimate, item: string) =>
  charges.find((charge) => charge.item === item)?.quantity as number;
const rowsPerMinute = ({ metered }: Estimate) => metered.rows / metered.minutes;

test('every event is sent and every window gives its rows, however long the flow waits for stragglers', async () => {
  const bill = await billFor({ counts: counts(MINUTES) });
  expect(bill.metered.events).toBe(14 * 60 * bill.metered.minutes);
  expect(rowsPerMinute(bill)).toBe(KEYS);
  expect(quantity(bill, 'PUT units')).toBeCloseTo(14 * SECONDS_PER_MONTH);
  expect(bill.kinesis).toBeCloseTo(730 * 0.035 + (14 * SECONDS_PER_MONTH * 0.014) / 1e6);
  expect(quantity(bill, 'write units')).toBeGreaterThan((2 * KEYS * SECONDS_PER_MONTH) / 60 + SECONDS_PER_MONTH / 10);
  expect(bill.total).toBeCloseTo(bill.processing + bill.kinesis);
  expect(bill.managedFlinkMinimum).toBeCloseTo(165.6);
});

test('with no traffic, only the schedule runs', async () => {
  const bill = await billFor({ counts: counts(MINUTES) }, { rate: 0 }, []);
  expect(quantity(bill, 'requests')).toBeCloseTo(730 * 60);
  expect(quantity(bill, 'ingest GB-seconds')).toBe(0);
  expect(quantity(bill, 'alarms')).toBe(ALARMS.length);
  expect(quantity(bill, 'metrics')).toBe(1);
  expect(bill.processing).toBeLessThan(3);
});

test('windows longer than the simulated span are billed in proportion', async () => {
  const stored = async (size: string) =>
    quantity(await billFor({ counts: counts({ type: 'tumbling', size }) }), 'GB of results');
  expect((await stored('1m')) / (await stored('1d')) / 1440).toBeCloseTo(1, 1);
});

test('repeats of the sample are not duplicates, and their sessions end', async () => {
  const once = { type: 'dedupe', from: 'events', by: ['id'], within: '5m' };
  expect(rowsPerMinute(await billFor({ once, counts: counts(MINUTES, 'once') }))).toBe(KEYS);
  const sessions = await billFor({ counts: counts({ type: 'session', gap: '5s' }) });
  expect(rowsPerMinute(sessions) / ((14 * 60) / 2)).toBeCloseTo(1, 1);
});

test('CSV with its own spelling of time is restamped, and unreadable lines stay rejected', async () => {
  const time = { field: 'ts', outOfOrderness: '5s', format: 'dd/MM/yyyy HH:mm' };
  const events = { type: 'source', format: 'csv', fields: { key: 'string', ts: 'time' }, time };
  const lines = ['ts,key', '02/03/2026 09:00,"a,b"', '02/03/2026 09:00,c', '02/03/2026 09:01,c', 'x,y,z'];
  const bill = await billFor({ events, counts: counts(MINUTES) }, {}, lines);
  expect(rowsPerMinute(bill)).toBe(2);
  expect(bill.metered.rejected / bill.metered.events).toBeCloseTo(1 / 4, 1);
});

test.each([
  { rate: 0, bytes: 99, linesPerRecord: 1, shards: 1 },
  { rate: 1000, bytes: 99, linesPerRecord: 1, shards: 2 },
  { rate: 1000, bytes: 99, linesPerRecord: 10, shards: 1 },
  { rate: 1000, bytes: 3999, linesPerRecord: 10, shards: 5 },
])('$rate events of $bytes bytes, $linesPerRecord a record, need $shards shards', ({ bytes, shards, ...load }) => {
  expect(shardsNeeded({ source: 'events', sample: [{ bytes, render: () => '' }], ...load })).toBe(shards);
});

test.each([
  [{ rate: 1e9 }, SAMPLE, 'at most 200000'],
  [{ rate: 190_000 }, SAMPLE, 'would need 238 shards'],
  [{ linesPerRecord: 1e6 }, SAMPLE, '1 MiB'],
  [{}, [], 'needs a sample'],
])('refuses %o', async (options, lines, message) => {
  await expect(billFor({ counts: counts(MINUTES) }, options, lines)).rejects.toThrow(message);
});

test('the command prints the bill by service, with its assumptions', () => {
  const args = [
    'estimate',
    'examples/shop/flow.yaml',
    'examples/shop/events.jsonl',
    '--rate',
    '14',
    '--batching-window',
    '30',
  ];
  const run = spawnSync(process.execPath, ['dist/cli/tidemark.js', ...args], { cwd: packagePath(), encoding: 'utf8' });
  expect(run.stderr).toBe('');
  expect(run.stdout).toContain('1 shard for orders and a batching window of 30 s');
  for (const label of ['Lambda', 'DynamoDB', 'CloudWatch', 'Kinesis', 'Total']) {
    expect(run.stdout).toMatch(new RegExp(`^${label} +\\$\\d+\\.\\d\\d$`, 'm'));
  }
  expect(run.stdout).toMatch(/Managed Flink.*\$165\.60[\s\S]*ms to DynamoDB/);
});
