import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, onTestFinished, test } from 'vitest';
import { InputError } from '../../lib/core/errors.ts';
import { LIMITS } from '../../lib/core/limits.ts';
import { compileFlow } from '../../lib/flow/compile.ts';
import { programOf } from '../../lib/flow/program.ts';
import { fileChunks } from '../../lib/local/file-chunks.ts';
import { eventLines } from '../../lib/local/file-events.ts';
import { runOnText } from '../../lib/local/run-text.ts';
import { chunked, runOn, startRun, totals, WORDS, wordFlow } from './support.ts';

const EXPECTED = { café: 1.5, tea: 1200 };
const EVENTS = [
  { ts: 1, word: 'café', count: 1.5 },
  { ts: 2, word: 'tea', count: 1200 },
];
const JSON_LINES = EVENTS.map((event) => JSON.stringify(event)).join('\n');
const CSV = 'ts,word,count\n1,café,1.5\n2,tea,1200\n';

async function expectTotals(content, source) {
  for (const size of [Infinity, 1, 7]) {
    const { rows, rejected } = await runOn(wordFlow(source), content, { size });
    expect([totals(rows), rejected]).toEqual([EXPECTED, []]);
  }
}

describe('JSON', () => {
  test.each([
    ['lines', JSON_LINES],
    ['a BOM, CRLF and blank lines', `\ufeff\r\n${JSON_LINES.replace('\n', '\r\n\r\n')}\r\n`],
    ['CR line ends', JSON_LINES.replace('\n', '\r')],
    ['UTF-16', Buffer.from(`\ufeff${JSON_LINES}`, 'utf16le')],
    ['big-endian UTF-16', Buffer.from(`\ufeff${JSON_LINES}`, 'utf16le').swap16()],
    ['gzip members', Buffer.concat(JSON_LINES.split('\n').map((line) => gzipSync(`${line}\n`)))],
    ['an array', JSON.stringify(EVENTS)],
    ['a pretty array', JSON.stringify(EVENTS, null, 2)],
    ['pretty objects', EVENTS.map((event) => JSON.stringify(event, null, '\t')).join('\n')],
    ['objects end to end', JSON_LINES.replace('\n', '')],
    ['lines with commas', JSON_LINES.replace('\n', ',\n')],
  ])('%s', (_, content) => expectTotals(content, {}));

  test('a rejection in a pretty file names the line where its event starts', async () => {
    const { rejected } = await runOn(wordFlow(), JSON.stringify([EVENTS[0], { ts: 'soon' }], null, 2), { size: 5 });
    expect(rejected.map(({ reason }) => reason)).toEqual([expect.stringMatching(/^in, line 7: .*soon/)]);
  });

  test.each(['{', '[INFO] started', '{"ts":1,"word":'])('a first line of %s spoils no other', async (first) => {
    const { rows, rejected } = await runOn(wordFlow(), `${first}\n${JSON_LINES}`, { size: 3 });
    expect([totals(rows), rejected.map(({ event }) => event)]).toEqual([EXPECTED, [first]]);
  });

  test('white space never joins two numbers, and a cut event spoils no other', async () => {
    const content = `{\n"ts":1,"count":1\n2}\n{\n"ts":1\n${JSON_LINES}`;
    const { rows, rejected } = await runOn(wordFlow(), content);
    expect([totals(rows), rejected.length]).toEqual([EXPECTED, 2]);
  });

  test('CloudWatch Logs messages that were stored end to end are unpacked', async () => {
    const message = (event) =>
      JSON.stringify({
        messageType: 'DATA_MESSAGE',
        logEvents: [{ id: '1', timestamp: 1, message: JSON.stringify(event) }],
      });
    await expectTotals(gzipSync(EVENTS.map(message).join('')), { format: 'cloudwatchLogs' });
  });

  test('a line over the limit is rejected without being held, and the rest go on', async () => {
    const content = Buffer.concat([Buffer.alloc(LIMITS.eventBytes + 3e6, '{'), Buffer.from(`\n${JSON_LINES}\nx`)]);
    const { rows, rejected } = await runOn(wordFlow(), content, { size: 1e6 });
    expect(totals(rows)).toEqual(EXPECTED);
    expect(rejected.map(({ reason }) => reason)).toEqual([
      expect.stringContaining('limit'),
      expect.stringContaining('line 4'),
    ]);
    expect(rejected[0].bytes.length).toBe(LIMITS.eventBytes);
  });
});

describe('CSV', () => {
  const FILES = [
    ['a header', CSV],
    ['other order, case and spacing', ' Count ,WORD,extra,TS\n1.5,café,x,1\n1200,tea,y,2'],
    ['spaces after commas', 'ts, word, count\n1, "café", 1.5\n2, tea, 1200'],
    ['semicolons and decimal commas', 'ts;word;count\r\n1;café;1,5\r\n2;tea;1.200\r\n'],
    ['tabs', CSV.replaceAll(',', '\t')],
    ['sep=', `\ufeffsep=^\r\n${CSV.replaceAll(',', '^')}`],
    ['titles and empty rows', `Sales 2026,,\n,,\n${CSV},,\n`],
    ['trailing separators', CSV.replaceAll('\n', ',\n')],
    ['trailing separators in rows only', 'ts,word,count\n1,café,1.5,\n2,tea,1200,'],
    ['files joined end to end', '\ufeffts,word,count\r\n1,café,1.5\r\n\ufeffts,word,count\r\n2,tea,1200\r\n'],
    ['CR line ends', CSV.replaceAll('\n', '\r')],
    ['quotes everywhere', '"ts","word","count","note"\n"1","café","1.5","a\nb"\n"2","tea","1200",""\n"3","tea","",""'],
  ];
  test.each(FILES)('%s, with declared fields', (_, content) => expectTotals(content, WORDS));
  test.each(FILES)('%s, with none', (_, content) => expectTotals(content, { format: 'csv' }));

  test.each(['1,café,1.5\n2,tea,1200', '1;café;1,5\n2;tea;1200', '1, café, 1.5\n2, tea, 1200'])(
    'no header: %j',
    (content) => expectTotals(content, WORDS),
  );

  test('a first event that mentions field names is no header', async () => {
    expect(totals((await runOn(wordFlow(WORDS), '1,ts,1\n2,word,2')).rows)).toEqual({ ts: 1, word: 2 });
  });

  test('a bad first event is rejected, and a skipped title is mentioned', async () => {
    expect((await runOn(wordFlow(WORDS), 'oops,a,1\n1,a,2')).rejected).toHaveLength(1);
    expect((await runOn(wordFlow(WORDS), `Report\n${CSV}`)).warnings).toEqual([expect.stringContaining('line 3')]);
  });

  test('under ingestion time the names of the fields tell a header', async () => {
    const source = { format: 'csv', time: 'ingestion', fields: { word: 'string', count: 'number' } };
    await expectTotals('count,word\n1.5,café\n1200,tea', source);
    await expectTotals('café,1.5\ntea,1200', source);
  });

  test('an encoding is used, and without one invalid bytes never become a key', async () => {
    const latin = Buffer.from(CSV, 'latin1');
    await expectTotals(latin, { ...WORDS, encoding: 'windows-1252' });
    const { rows, rejected } = await runOn(wordFlow(WORDS), latin);
    expect([totals(rows), rejected[0].reason]).toEqual([{ tea: 1200 }, expect.stringMatching(/line 2: .*`encoding`/)]);
    const pasted = await runOnText(programOf(wordFlow({ ...WORDS, encoding: 'windows-1252' })), { events: CSV });
    expect(totals(pasted.rows.totals)).toEqual(EXPECTED);
  });

  test('a file of many chunks is cut between rows, never inside quotes', async () => {
    const folder = mkdtempSync(join(tmpdir(), 'tidemark-'));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    const word = `a${'\n'.repeat(40)}b`;
    writeFileSync(join(folder, 'big.csv'), `${`1,"${word}",1\n`.repeat(30_000)}bad`);
    const input = { source: 'events', name: 'big', stream: fileChunks(join(folder, 'big.csv')) };
    const { rows, rejected } = await startRun(wordFlow(WORDS), [input]).done;
    expect(rows).toEqual([{ word, total: 30_000 }]);
    expect(rejected.map(({ reason }) => reason)).toEqual([expect.stringContaining(`line ${30_000 * 41 + 1}:`)]);
  });

  test('rows are sent in the layout of the records', async () => {
    const [source] = compileFlow(wordFlow(WORDS)).nodes;
    const sent = [];
    for await (const events of eventLines(chunked('count;ts;word\n1,5;1;a,"b\n;2;""\n1;2'), source, 'in')) {
      sent.push(...events.map(({ line, bytes, fault }) => [line, fault ?? `${bytes}`]));
    }
    expect(sent).toEqual([
      [2, '1,"a,""b",1.5'],
      [3, '2,"",'],
      [4, expect.stringContaining('2 cells')],
    ]);
  });
});

test.each([
  ['thousands or a fraction', WORDS, 'ts;word;count\n1;a;1.234', /line 2.*`decimalMark`/],
  ['a header without the time', WORDS, 'time,word,count\n1,a,1', /no column of \["time".*"ts"/],
  ['no header and no fields', { format: 'csv' }, '1,a,1', '`fields`'],
  ['two columns of one name', WORDS, 'ts,word,count,count\n1,a,1,2', 'two columns are named "count"'],
  ['JSON for CSV', WORDS, JSON_LINES, '`format: csv`'],
  ['CSV for JSON', {}, CSV, '`format: csv`'],
  ['a workbook', WORDS, 'PK\x03\x04...', 'Excel'],
  ['UTF-16 without a mark', WORDS, Buffer.from(CSV, 'utf16le'), '`encoding`'],
  ['bytes that the encoding lacks', { encoding: 'shift_jis' }, Buffer.from([0x7b, 0x81, 0x20]), '`encoding`'],
  ['cut gzip', {}, gzipSync(JSON_LINES).subarray(0, 40), 'gzip'],
  ['a cut array', {}, `[${JSON_LINES.replace('\n', ',')},`, 'closing bracket'],
])('%s stops the run with its cause', async (_, source, content, cause) => {
  const run = runOn(wordFlow(source), content, { name: 'in.csv' });
  await expect(run).rejects.toThrow(InputError);
  await expect(run).rejects.toThrow(cause);
});

test.each([{}, WORDS, { format: 'csv' }])('an empty file gives no rows and no complaint: %o', async (source) => {
  expect(await runOn(wordFlow(source), '')).toMatchObject({ rows: [], rejected: [], warnings: [] });
});
