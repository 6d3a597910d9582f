import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { describeStatus } from '../../lib/cli/commands/status.ts';
import { programOf } from '../../lib/flow/program.ts';
import { CSV_SOURCE, totalsFlow } from '../client/flows.ts';
import { parseLines } from '../conformance/rows.ts';
import { eventually, jsonLines, Workspace } from './tidemark.ts';

let work: Workspace;
const rowsOf = async (line: string) => parseLines((await work.run(line.split(' '))).stdout);

describe('against a dev found with no options', () => {
  let dev: ReturnType<Workspace['start']>;

  beforeAll(async () => {
    work = new Workspace();
    const aggregates = { total: { sum: 'v' }, typo: { max: 'V' } };
    work.write('flow.json', totalsFlow({ totals: { aggregates } }));
    dev = work.start(['dev', 'flow.json', '--shards', '2']);
    await eventually(() => expect(dev.output.stderr).toContain('Ctrl-C stops'));
    const events = jsonLines([
      { ts: 1000, k: 'a', v: 1 },
      { ts: 2000, k: '7', v: 2 },
      { ts: 11_000, k: 'a', v: 4 },
      { ts: 12_000, k: 'a', v: 8 },
      { ts: 12_000, k: '7', v: 64 },
    ]);
    work.write('events.jsonl', Buffer.concat([Buffer.from(events), Buffer.from('{"k":"\xff"}\n', 'latin1')]));
    const sent = await work.run(['send', 'events.jsonl', '--partition-key', 'k']);
    expect(sent).toMatchObject({ code: 0, stdout: '' });
    expect(sent.stderr).toMatch(/^Sent 6 events from events.jsonl to "events".*\n1 event had no field "k"/);
    await eventually(() => expect(parseLines(dev.output.stdout).filter(({ row }) => row.total === 12)).toHaveLength(1));
    await eventually(() =>
      expect(parseLines(dev.output.stdout).filter(({ firedBy }) => firedBy === 'watermark')).toHaveLength(2),
    );
  });
  afterAll(() => work.remove());

  test('query prints rows by range and group, in each format', async () => {
    expect((await rowsOf('query')).map(({ total }) => total)).toEqual([2, 1, 64, 12]);
    expect(await rowsOf('query totals --group k=7 --to 1970-01-01T00:00:10Z')).toMatchObject([{ k: '7', total: 2 }]);
    expect(await rowsOf('query --latest --meta --group k=a')).toMatchObject([
      { firedBy: 'idle', partial: false, row: { total: 12 } },
    ]);
    const csv = await work.run('query --from 10000 --format csv'.split(' '));
    expect(csv.stdout).toMatch(/^k,total,typo,windowStart,windowEnd,windowTime\n7,64,[^\n]*\na,12,,1970-[^\n]*\n$/);
    const none = await work.run('query --from 1h --format table'.split(' '));
    expect(none).toMatchObject({ code: 0, stdout: '', stderr: expect.stringContaining('No rows') });
    expect(await work.run(['query', 'nope'])).toMatchObject({ code: 2, stderr: expect.stringContaining('totals') });
  });

  test('rejected and late give the event whole, with the reason', async () => {
    const [rejected] = await rowsOf('rejected');
    expect(rejected.reason).toContain('UTF-8');
    expect(Buffer.from(rejected.base64, 'base64').toString('latin1')).toBe('{"k":"\xff"}');
    await work.run(['send'], '{"ts":3000,"k":"a","v":16}\n');
    await eventually(() => expect(dev.output.stderr).toContain('Kept 1 late event'));
    expect(await rowsOf('late')).toMatchObject([{ event: { ts: 3000, k: 'a', v: 16 }, reason: expect.any(String) }]);
  });

  test('status shows the watermark, the shards and a field that no event has had', async () => {
    const { code, stdout } = await work.run(['status']);
    expect(code).toBe(0);
    expect(stdout).toMatch(/Watermark +1970-01-01T00:00:12.000Z/);
    expect(stdout).toMatch(/Never seen +no event of "events" has had the field "V"/);
    expect(stdout).toContain('shardId-000000000001');
    expect(await rowsOf('status --json')).toMatchObject([{ flow: 'test', watermark: 12_000, rejected: 1 }]);
  });

  test('a missing file stops send before anything is sent', async () => {
    const { code, stderr } = await work.run(['send', 'events.jsonl', 'nope.jsonl']);
    expect({ code, stderr }).toEqual({ code: 2, stderr: 'nope.jsonl: no such file or directory\n' });
  });

  test('query --follow prints what a live send causes', async () => {
    const follow = work.start(['query', '--follow', '--from', '20000']);
    const send = work.start(['send']);
    send.child.stdin.write('{"ts":21000,"k":"new","v":32}\n');
    await eventually(() => expect(parseLines(follow.output.stdout)).toMatchObject([{ k: 'new', total: 32 }]));
    send.child.stdin.end();
    expect((await send.ended).code).toBe(0);
  });

  test('with several devs one must be chosen, and a killed one is forgotten', async () => {
    const other = await work.dev(work.write('other.json', totalsFlow({ name: 'other' })));
    const unchosen = await work.run(['query']);
    expect(unchosen).toMatchObject({ code: 1, stderr: expect.stringContaining(`--dev ${other.ready.dynamodb}`) });
    expect(await rowsOf(`status --json --dev ${other.ready.kinesis}`)).toMatchObject([{ flow: 'other' }]);
    expect(await rowsOf('status --json --flow test')).toMatchObject([{ flow: 'test' }]);
    await other.kill();
    expect(await rowsOf('status --json')).toMatchObject([{ flow: 'test' }]);
  });

  test('Ctrl-C ends dev cleanly, and it warned of nothing but the flow', async () => {
    const { code, stderr } = await dev.kill('SIGINT');
    expect(code).toBe(0);
    expect(stderr).not.toMatch(/Warning|failed/);
  });
});

describe('with a dev of its own', () => {
  beforeEach(() => {
    work = new Workspace();
  });
  afterEach(() => work.remove());

  test('a CSV file is sent in the layout of the records, and its bad rows are rejected', async () => {
    const dev = await work.dev(work.write('flow.json', totalsFlow({ source: CSV_SOURCE })));
    work.write('events.csv', 'v,note,k,ts\r\n1,x,"a,b",1000\r\n1000,"a,b",50\r\n2,y,"a,b",2000\r\n');
    await work.run(['send', 'events.csv', '--key', 'k']);
    await eventually(async () => expect(await rowsOf('query')).toMatchObject([{ k: 'a,b', total: 3 }]));
    expect(await rowsOf('rejected')).toMatchObject([{ event: expect.stringMatching(/^1000,"a,b",50/) }]);
    expect(Object.keys(dev.ready)).toEqual(['kinesis', 'dynamodb', 'streams', 'resultsTable']);
    expect((await dev.kill('SIGTERM')).stdout).toBe(`${JSON.stringify(dev.ready)}\n`);
  });

  test('each file goes to the source that it is named for', async () => {
    const { events } = totalsFlow().nodes;
    const pairs = { type: 'join', from: ['a', 'b'], window: { type: 'tumbling', size: '10s' }, on: { k: 'k' } };
    await work.dev(work.write('flow.json', { name: 'test', nodes: { a: events, b: events, pairs } }));
    for (const name of 'ab') work.write(name, jsonLines([{ ts: 1000, k: 1, name }]));
    expect(await work.run(['send', 'a'])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('a=FILE or b=FILE'),
    });
    await work.run(['send', 'b=b', 'a=a']);
    await eventually(async () => expect(await rowsOf('query')).toMatchObject([{ a: { name: 'a' }, b: { name: 'b' } }]));
  });

  test('query --follow says so when its dev stops', async () => {
    const dev = await work.dev(work.write('flow.json', totalsFlow()));
    await work.run(['send'], jsonLines([{ ts: 1000, k: 'a', v: 1 }]));
    const follow = work.start(['query', '--follow']);
    await eventually(() => expect(follow.output.stdout).toContain('"total":1'));
    await dev.kill();
    expect(await follow.ended).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/^The tidemark dev has stopped/),
    });
  });

  test('a stopped flow is reported once by dev, and by status with its cause', async () => {
    work.write('code.mjs', 'export default { onEvent() { throw new Error("no such tariff"); } };');
    const { events } = totalsFlow().nodes;
    const nodes = {
      events: { ...events, idle: { after: '1s', advance: false } },
      billing: { type: 'process', from: 'events', groupBy: ['k'], module: './code.mjs' },
    };
    const dev = await work.dev(work.write('flow.json', { name: 'test', nodes }));
    await work.run(['send'], jsonLines([1000, 2000].map((ts) => ({ ts, k: 'a' }))));
    await eventually(() => expect(dev.output.stderr).toContain('stopped'));
    await work.run(['send'], jsonLines([{ ts: 3000, k: 'a' }]));
    const status = await work.run(['status']);
    expect(status.code).toBe(1);
    expect(status.stdout).toMatch(/STOPPED .*process-failed.*"billing".*no such tariff/);
    expect((await dev.kill('SIGINT')).stderr).toMatch(/^The flow is stopped \(process-failed\): .*no such tariff.*\n$/);
  });
});

test.each([
  ['slowest', 'its events are the furthest behind'],
  ['silent', 'no event is coming from it, and it counts as idle only after idle.after (1s)'],
  ['unread', 'it has records that the ingest function has not read'],
  ['unreachable', 'Kinesis could not be asked whether it has unread records'],
] as const)('status explains a shard that is %s', (why, reason) => {
  const times = { steppedAt: 0, watermark: null, watermarkMovedAt: null, newestEventTime: null };
  const counts = { version: 1, step: 1, events: 0, late: 0, rejected: 0 };
  const heldBy = { source: 'events', shard: 'shardId-3', why };
  const status = { ...times, ...counts, heldBy, quiet: false, shards: [], unseenFields: [], stopped: null };
  const lines = describeStatus(status, programOf(totalsFlow()).plan, 300_000);
  expect(lines).toContain(`Held back by  shardId-3 of "events": ${reason}`);
  expect(lines).toContain('Last step     5m ago');
});
