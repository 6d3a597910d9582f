import { afterAll, beforeAll, beforeEach, describe, expect, test, vi } from 'vitest';
import { DynamoResults } from '../../lib/aws/results.ts';
import { devClients } from '../../lib/client/connect.ts';
import { followResults } from '../../lib/client/follow.ts';
import { type AwsClients, Client, Decimal } from '../../lib/client/index.ts';
import { programOf } from '../../lib/flow/program.ts';
import { devDeployment, ensureTables } from '../../lib/local/dev/resources.ts';
import { type Services, startServices } from '../../lib/local/dev/services.ts';
import type { ResultRow } from '../../lib/protocol/ports.ts';
import { collect } from '../cli/tidemark.ts';
import { totalsFlow } from './flows.ts';

let services: Services;
let aws: AwsClients;
let client: Client;
let version = 0;

beforeAll(async () => {
  services = await startServices();
  aws = devClients(services);
  await ensureTables(aws.dynamodb, devDeployment(programOf(totalsFlow()).plan));
});
afterAll(() => services.stop());
// Versions never mix, so each test has its own.
beforeEach(() => {
  client = new Client(
    { ...devDeployment(programOf(totalsFlow({ version: ++version })).plan), resultPartitions: 3 },
    aws,
  );
});

function stored(end: number, k: string | number, more: Partial<ResultRow> = {}): ResultRow {
  const window = { start: end - 10_000, end };
  const place = { output: 'totals', time: end - 1, window, group: JSON.stringify([k]), position: '' };
  return { ...place, row: { k, end }, firedBy: 'watermark', partial: false, step: 1, replaceable: true, ...more };
}

const write = (rows: ResultRow[], to = version) =>
  new DynamoResults(aws.dynamodb, { table: client.deployment.resultsTable, version: to, partitions: 3 }).write(rows);
const names = (results: { row: Record<string, unknown> }[]) =>
  results.map(({ row }) => `${row.k}@${Number(row.end) / 1000}`);
const grid = [10_000, 20_000, 30_000].flatMap((end) => [stored(end, 'a'), stored(end, 'b')]);

test('rows come by time, range, group and direction', async () => {
  await write(grid);
  const query = async (options: object) => names(await collect(client.query(options))).join(' ');
  expect(await query({})).toBe('a@10 b@10 a@20 b@20 a@30 b@30');
  expect(await query({ from: 10_000, to: new Date(20_000) })).toBe('a@20 b@20');
  expect(await query({ group: { k: 'b' }, from: 10_000 })).toBe('b@20 b@30');
  expect(await query({ newestFirst: true, limit: 3 })).toBe('b@30 a@30 b@20');
});

test('groups are never converted, numbers are exact, and withdrawn rows are hidden', async () => {
  const row = { id: 2n ** 64n + 1n, price: new Decimal('12345678901234567890.12') };
  await write([stored(10_000, 7, { row }), stored(10_000, '7'), stored(20_000, 7)]);
  await write([stored(20_000, 7, { row: undefined, step: 2 })]);
  expect(await collect(client.query({ group: { k: 7 } }))).toMatchObject([{ row, window: { start: 0, end: 10_000 } }]);
});

test.each([false, true])('pages hold every row once (newest first: %s)', async (newestFirst) => {
  await write(grid);
  const pages: string[][] = [];
  let cursor: string | undefined;
  do {
    const page = await client.page({ limit: 2, cursor, newestFirst });
    pages.push(names(page.results));
    cursor = page.cursor;
  } while (cursor);
  expect(pages).toHaveLength(3);
  expect(pages.flat()).toEqual(names(await collect(client.query({ newestFirst }))));
});

test('another version is read by its own names', async () => {
  await write([stored(10_000, 'a', { output: 'former' })], 1000);
  expect(names(await collect(client.query({ version: 1000, output: 'former', group: { old: 'a' } })))).toEqual([
    'a@10',
  ]);
  expect(await collect(client.query())).toEqual([]);
});

test.each([
  [{ output: 'total' }, 'There is no output "total". The choices are: totals.'],
  [{ group: { key: 'a' } }, 'no other: k.'],
  [{ from: new Date('never') }, '`from` must be'],
  [{ limit: 0 }, '`limit` must be'],
])('%j is refused', async (query, message) => {
  await expect(client.page(query)).rejects.toThrow(message);
});

test('latest is the newest whole window that has ended', async () => {
  expect(await client.latest()).toEqual([]);
  const future = Date.now() + 3_600_000;
  await write([
    stored(10_000, 'a'),
    ...['a', 'b'].map((k) => stored(20_000, k, { firedBy: 'idle' })),
    stored(30_000, 'a', { partial: true }),
    stored(40_000, 'a', { firedBy: 'early' }),
    stored(40_000, 'b'),
    stored(future, 'a', { firedBy: 'idle' }),
  ]);
  expect(names(await client.latest())).toEqual(['a@20', 'b@20']);
  expect(names(await client.latest({ partial: true }))).toEqual(['a@30']);
  expect(names(await client.latest({ group: { k: 'b' } }))).toEqual(['b@40']);
  expect(await client.latest({ early: true })).toMatchObject([{ time: future - 1 }]);
});

describe('follow', () => {
  test('gives what there is, then what is new or changed, until it is aborted', async () => {
    await write([stored(10_000, 'a'), stored(20_000, 'a', { firedBy: 'idle' })]);
    const abort = new AbortController();
    const batches = client.follow({ intervalMs: 10, signal: abort.signal });
    expect(names((await batches.next()).value)).toEqual(['a@10', 'a@20']);
    await write([stored(20_000, 'a', { step: 2 }), stored(30_000, 'b', { step: 2 })]);
    expect(names((await batches.next()).value)).toEqual(['a@20', 'b@30']);
    const last = batches.next();
    abort.abort();
    expect((await last).done).toBe(true);
  });

  async function finalStart(flow: object, output: string) {
    vi.useFakeTimers({ toFake: ['Date'] });
    const rows = [1, 2, 3].map((step) => ({ ...stored(step * 600_000, 'a', { step }), id: `${step}` }));
    const starts: (number | undefined)[] = [];
    const abort = new AbortController();
    async function* read({ from = -Infinity }) {
      if (starts.push(from) === 5) abort.abort();
      yield* rows.filter(({ time }) => time >= from) as never[];
    }
    const ticking = setInterval(() => vi.advanceTimersByTime(60_000), 1);
    const options = { intervalMs: 10, signal: abort.signal };
    const batches = await collect(followResults(programOf(flow).plan, { version: 1, output }, read, options));
    clearInterval(ticking);
    vi.useRealTimers();
    expect(batches.flat()).toHaveLength(3);
    return starts.at(-1);
  }

  test('stops rereading what can no longer change', async () => {
    const window = { type: 'tumbling', size: '10s', allowedLateness: '1m' };
    expect(await finalStart(totalsFlow({ totals: { window } }), 'totals')).toBe(1_199_999 - 61_000);
  });

  test('rereads plain events of any age', async () => {
    expect(await finalStart(totalsFlow({ source: { output: true } }), 'events')).toBe(-Infinity);
  });
});
