import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { parse } from 'yaml';
import { initCommand } from '../../lib/cli/commands/init.ts';
import { runCommand } from '../../lib/cli/commands/run.ts';
import { parseLines } from '../conformance/rows.ts';
import { totals, WORDS, wordFlow } from './support.ts';

let folder: string;
const printed = { stdout: '', stderr: '' };

beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), 'tidemark-'));
  for (const stream of ['stdout', 'stderr'] as const) {
    printed[stream] = '';
    vi.spyOn(process[stream], 'write').mockImplementation((text, done) => {
      printed[stream] += text;
      done?.();
      return true;
    });
  }
});

afterEach(() => {
  vi.restoreAllMocks();
  rmSync(folder, { recursive: true });
});

function file(name, content) {
  const path = join(folder, name);
  writeFileSync(path, content);
  return path;
}
const flowFile = (definition = wordFlow(WORDS)) => file('flow.json', JSON.stringify(definition));
const linesIn = (path) => parseLines(readFileSync(path, 'utf8'));

describe('run', () => {
  test('prints the rows, keeps late and rejected events whole, and exits 1', async () => {
    const input = file('in.csv', Buffer.from('1000,a,1\n20000,b,1\n2000,a,1\n1,caf\xe9,1\n', 'latin1'));
    const [late, rejected] = [join(folder, 'late.jsonl'), join(folder, 'rejected.jsonl')];
    expect(await runCommand(flowFile(), [input], { replay: true, late, rejected })).toBe(1);
    expect(totals(parseLines(printed.stdout))).toEqual({ a: 1, b: 1 });
    expect(linesIn(late)).toEqual([
      { event: { ts: '2000', word: 'a', count: '1' }, reason: expect.stringContaining('line 3') },
    ]);
    expect(atob(linesIn(rejected)[0].base64)).toBe('1,caf\xe9,1');
    expect(printed.stderr).toMatch(/1 event was late.*\n1 event was rejected/);
  });

  test('a clean run exits 0 and says nothing else', async () => {
    expect(await runCommand(flowFile(), [file('in.csv', '1,=a,2')], { format: 'csv' })).toBe(0);
    expect(printed).toEqual({ stdout: "word,total\n'=a,2\n", stderr: '' });
  });

  test('never writes over a file that it reads', async () => {
    const [flow, input] = [flowFile(), file('in.csv', '1,a,1')];
    symlinkSync(input, join(folder, 'link'));
    await expect(runCommand(flow, [input], { rejected: join(folder, 'link') })).rejects.toThrow('would overwrite');
    await expect(runCommand(flow, [input], { late: flow })).rejects.toThrow('would overwrite');
    const kept = file('kept', 'old');
    await expect(runCommand(flow, [input], { late: kept, rejected: kept })).rejects.toThrow('a file each');
    await expect(runCommand(flow, [join(folder, 'missing')], { late: kept })).rejects.toThrow('ENOENT');
    expect([readFileSync(input, 'utf8'), readFileSync(kept, 'utf8')]).toEqual(['1,a,1', 'old']);
  });

  test('needs an input for each source, and a choice among several outputs', async () => {
    const definition = wordFlow(WORDS);
    definition.nodes.big = { type: 'filter', from: 'events', where: 'count > 1' };
    const [flow, input] = [flowFile(definition), file('in.csv', '1,a,1\n2,b,2')];
    await expect(runCommand(flow, [], { output: 'big' })).rejects.toThrow('has no input');
    await expect(runCommand(flow, [input], {})).rejects.toThrow(/--output: .*big/);
    await runCommand(flow, [`events=${input}`], { output: 'big' });
    await runCommand(flow, [input], { output: 'events' });
    expect(parseLines(printed.stdout).map(({ word }) => word)).toEqual(['b', 'a', 'b']);
  });

  test('prints the rows of a socket as windows close', async () => {
    const server = createServer().listen(0, '127.0.0.1');
    await once(server, 'listening');
    const socket = `127.0.0.1:${server.address().port}`;
    const run = runCommand(flowFile(), [], { socket });
    const [peer] = await once(server, 'connection');
    peer.write('1000,spark,3\n10000,hadoop,1\n');
    await vi.waitFor(() => expect(printed.stdout).toBe('{"word":"spark","total":3}\n'), { timeout: 20_000 });
    peer.end();
    expect(await run).toBe(0);
    expect(totals(parseLines(printed.stdout))).toEqual({ spark: 3, hadoop: 1 });
    await new Promise((closed) => server.close(closed));
    await expect(runCommand(flowFile(), [], { socket: '9999' })).rejects.toThrow('HOST:PORT');
  });
});

describe('init', () => {
  const jsonLines = (...events) => events.map((event) => JSON.stringify(event)).join('\n');
  const odd = 'a: #b\n"\u001b';

  test.each([
    [
      'JSON with seconds and an id that looks like them',
      jsonLines(
        ...[0, 70, 9].map((s, i) => ({
          id: 1.8e9 + i,
          createdAt: 1.7e9 + s,
          sentTime: 1.7e9 + 99,
          user: { plan: `p${i % 2}` },
          price: 2,
        })),
      ),
      { time: { field: 'createdAt', unit: 's', outOfOrderness: '5m' } },
      { groupBy: ['user.plan'], aggregates: { total: { sum: 'price' } } },
    ],
    [
      'a European spreadsheet',
      'Report\nDatum;Ort;PLZ;Betrag\n01.02.2026 10:00;A;01067;1,5\n13.02.2026 10:00;B;01067;2\n13.02.2026 11:00;A;01067;2',
      {
        delimiter: ';',
        decimalMark: ',',
        time: { format: 'd.M.yyyy H:mm' },
        fields: { PLZ: 'string', Betrag: 'number' },
      },
      { groupBy: ['Ort'] },
    ],
    [
      'CSV without a header',
      '1000,spark,3\n1200,spark,5\n2000,hadoop,2\n',
      { time: { field: 'column1' }, fields: { column1: 'time', column2: 'string', column3: 'number' } },
      { groupBy: ['column2'] },
    ],
    [
      'labels made of digits',
      'VendorID,Zip,HTTPStatus,user_id2,ts,paid\n1,10115,200,5,2026-01-05 10:00,3\n2,10115,404,6,2026-01-05 10:01,4\n1,10117,200,7,2026-01-05 10:02,5',
      { fields: { VendorID: 'string', Zip: 'string', HTTPStatus: 'string', user_id2: 'string', paid: 'number' } },
      { groupBy: ['VendorID'], aggregates: { total: { sum: 'paid' } } },
    ],
    [
      'a date before the time',
      jsonLines(...[1, 2, 3].map((minute) => ({ birthDate: '1980-01-01', createdAt: `2026-01-05T10:0${minute}Z` }))),
      { time: { field: 'createdAt' } },
      {},
    ],
    ['dates alone', 'date,n\n2026-01-05,1\n2026-01-05,1\n2026-01-06,1', {}, { window: { size: '1d' } }],
    ['no time', jsonLines({ n: 1 }, { n: 2 }, { n: 3 }), { time: 'ingestion' }, {}],
    [
      'names that mean something to YAML or to the draft',
      jsonLines(...['x', 'y', 'x'].map((events) => ({ null: '2026-01-05', events, [odd]: 1 }))),
      { time: { field: 'null' } },
      { groupBy: ['events'], aggregates: { total: { sum: odd } } },
    ],
  ])('drafts a flow that runs from %s', async (_, content, events, summary) => {
    const [sample, flow] = [file('2026 My sample.txt', content), join(folder, 'flow.yaml')];
    await initCommand(sample, flow);
    expect(parse(readFileSync(flow, 'utf8'))).toMatchObject({ name: 'my-sample', nodes: { events, summary } });
    expect(await runCommand(flow, [sample], {})).toBe(0);
    expect(parseLines(printed.stdout).reduce((sum, row) => sum + (row.eventsInWindow ?? row.events), 0)).toBe(3);
  });

  test('says so when dates could be read either way', async () => {
    await initCommand(file('in.csv', 'day,n\n01/02/2024,1'), undefined);
    expect(printed.stdout).toContain('also fits "M/d/yyyy"');
    expect(printed.stderr).toContain('`format`');
  });

  test('says what it could not read', async () => {
    await initCommand(file('in.csv', Buffer.from('ts,city\n1000,Bonn\n2000,K\xf6ln\n', 'latin1')), undefined);
    expect(printed.stderr).toMatch(/line 3.*`encoding`/);
  });

  test('never overwrites, and needs an event', async () => {
    await expect(initCommand(file('a.jsonl', '{"ts":1}'), file('flow.yaml', 'mine'))).rejects.toThrow(
      'never overwrites',
    );
    await expect(initCommand(file('b.jsonl', ''), undefined)).rejects.toThrow('no readable event');
  });
});
