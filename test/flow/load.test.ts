import { mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { Decimal } from '../../lib/core/values.ts';
import { compileFlow } from '../../lib/flow/compile.ts';
import { parseFlowText } from '../../lib/flow/document.ts';
import { loadFlow, loadFlowSync } from '../../lib/flow/load.ts';
import { FlowError, formatProblems } from '../../lib/flow/problems.ts';

const root = mkdtempSync(join(tmpdir(), 'tidemark flow '));
afterAll(() => rmSync(root, { recursive: true }));

/** Writes the files into a new folder, and gives the path of the first. */
function write(files: Record<string, string | Uint8Array>) {
  const folder = mkdtempSync(join(root, 'case'));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return join(folder, Object.keys(files)[0]);
}

async function refusal(files: Record<string, string | Uint8Array>) {
  const path = write(files);
  const error = await loadFlow(path).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(FlowError);
  return error.message.replaceAll(join(dirname(path), '/'), '');
}

const YAML = `name: shop # café
nodes:
  orders:
    type: source
    time: { field: ts, outOfOrderness: 5s }
    idle: { advance: true }
  large:
    type: filter
    from: orders
    where: >
      größe > 1
      && kind == "茶"
`;
const plan = compileFlow(parse(YAML));
const JSON_TEXT = JSON.stringify(parse(YAML), null, '\t');
const utf16 = (text: string) => Buffer.from(`\ufeff${text}`, 'utf16le');

describe('YAML and JSON', () => {
  test.each([
    ['a.yaml', 'with a byte-order mark', `\ufeff${YAML}`],
    ['a.yml', 'with CRLF', YAML.replaceAll('\n', '\r\n')],
    ['a.yaml', 'with CR', YAML.replaceAll('\n', '\r')],
    ['A.YAML', 'in UTF-16', utf16(YAML)],
    ['a.yaml', 'in big-endian UTF-16', utf16(YAML).swap16()],
    ['a.txt', 'with document marks', `%YAML 1.1\n---\n${YAML}...\n`],
    ['a.json', 'with tabs', JSON_TEXT],
    ['a.json', 'from PowerShell', utf16(JSON_TEXT.replaceAll('\n', '\r\n').replaceAll('>', '\\u003e'))],
    ['a.json', 'on one line', JSON.stringify(parse(YAML))],
  ])('%s %s gives the same plan', (name, _, content) => {
    const path = write({ [name]: content });
    expect(loadFlowSync(path)).toEqual({ plan, path, processes: {}, modulePaths: {} });
  });

  test('problems have their file, line and column, in the order of the file', async () => {
    const text = `${YAML.replace('5s', '5')}  best:\n    type: topN\n    from: lage\n    orderBy: [{ desc: a }, { dsc: b }]\n`;
    expect(await refusal({ 'a.yaml': text })).toBe(
      [
        'a.yaml:5:24: node "orders", time.outOfOrderness: must be a number and a unit (ms, s, m, h, d, w or mo), but is 5',
        '  Add a unit, as in 5s.',
        'a.yaml:13:3: node "best", n: is missing',
        '  Add it, as in n: 3',
        'a.yaml:15:5: node "best", from: there is no node "lage"',
        '  Did you mean "large"?',
        'a.yaml:16:30: node "best", orderBy[1].dsc: is not a setting',
        '  Did you mean "desc"?',
      ].join('\n'),
    );
  });

  test('problems in JSON have a line too', async () => {
    expect(await refusal({ 'a.json': JSON_TEXT.replace('"5s"', '5') })).toMatch(/^a\.json:8:5: node "orders"/);
  });

  test.each([
    ['an empty file', '', 'the flow is empty'],
    ['a file of events', '{"a":1}\n{"a":2}\n', 'a.yaml:2:1'],
    ['another encoding', Buffer.from(YAML, 'latin1'), 'Save it as UTF-8'],
    ['tabs', 'nodes:\n\ta: 1\n', 'Indent with spaces'],
    ['a Markdown fence', `\`\`\`yaml\n${YAML}\`\`\``, 'Remove the Markdown fence'],
    ['a comment in JSON', `// shop\n${JSON_TEXT}`, 'Remove the comment'],
    ['a no-break space', YAML.replace('type: ', 'type:\u00a0'), 'no-break'],
    ['a bare star', 'a: { count: * }', 'count: "*"'],
    ['a bare negation', 'where: !paid', 'single quotes'],
    ['a bare conditional', 'a: b > 1 ? c : d', 'single quotes'],
    ['a bare quote', 'where: "a" == b', 'single quotes'],
    ['a repeated node', `${YAML}  large: {}`, 'a.yaml:13:3: "large" is written twice'],
    ['two documents', `${YAML}---\n${YAML}`, 'one flow in a file'],
    ['an alias inside its anchor', 'a: &a [*a]', 'no anchor "a" ends before'],
    ['a bad merge', 'a: { <<: 1 }', 'Merge sources'],
    ['deep nesting', '['.repeat(100_000), 'a.yaml:1:'],
    ['a large file', '#'.repeat(300_000), 'the limit for a flow'],
  ])('refuses %s', async (_, content, says) => expect(await refusal({ 'a.yaml': content })).toContain(says));

  test.each(['[*, *]', '{ <<: [*, *] }'])('refuses aliases that double as %s', (template) => {
    const levels = Array.from({ length: 60 }, (_, i) => `a${i + 1}: &a${i + 1} ${template.replaceAll('*', `*a${i}`)}`);
    const { problems } = parseFlowText(['a0: &a0 { b: 1 }', ...levels].join('\n'));
    expect(formatProblems(problems)).toContain('values with them');
  });

  test('expands anchors and merges, and keeps every digit of an integer', () => {
    const { definition } = parseFlowText('a: &w { size: 1h }\nb: { <<: *w, on: 9007199254740993 }');
    expect(definition).toEqual({ a: { size: '1h' }, b: { size: '1h', on: '9007199254740993' } });
  });

  test('names a path that is missing or a folder', () => {
    expect(() => loadFlowSync(join(root, 'none.yaml'))).toThrow('none.yaml: there is no such file');
    expect(() => loadFlowSync(join(root, 'none.ts'))).toThrow('none.ts: there is no such file');
    expect(() => loadFlowSync(root)).toThrow('is not a file');
  });
});

describe('modules', () => {
  const BUILT = `import { flow } from 'tidemark';
import { field } from './lib/names.js';
export default flow('shop')
  .source('orders', { time: { field, outOfOrderness: '5s' }, idle: { advance: true } })
  .filter('large', { from: 'orders', where: 'größe > 1 && kind == "茶"' });
`;
  const names = { 'lib/names.ts': "export const field: string = 'ts';" };
  const withProcess = `${YAML}  own: { type: process, from: large, module: ./code/own.ts }\n`;

  test('a TypeScript flow gives the plan of its YAML, with nothing installed and no file left behind', () => {
    const path = write({ 'flow.ts': BUILT, ...names });
    expect(loadFlowSync(path).plan).toEqual(plan);
    expect(readdirSync(dirname(path)).sort()).toEqual(['flow.ts', 'lib']);
  });

  test.each([
    ['flow.mjs', `export default ${JSON_TEXT}`],
    ['flow.cjs', `module.exports = ${JSON_TEXT}`],
    ['flow.ts', `\ufeffexport default ${JSON_TEXT.replaceAll('\n', '\r\n')}`],
    [
      'flow.mts',
      "import { readFileSync } from 'node:fs';\nexport default JSON.parse(readFileSync(new URL('a.json', import.meta.url), 'utf8'))",
    ],
  ])('%s may export a plain definition', (name, content) => {
    expect(loadFlowSync(write({ [name]: content, 'a.json': JSON_TEXT })).plan).toEqual(plan);
  });

  test('a module in another encoding is refused, not garbled', async () => {
    expect(await refusal({ 'flow.ts': Buffer.from(BUILT, 'latin1'), ...names })).toContain('Save it as UTF-8');
  });

  test.each([
    ['const a = ;', 'flow.ts:1:11: Unexpected ";"'],
    ["import './none.ts';", 'flow.ts:1:8: Could not resolve'],
    ["type A = 1;\n\nthrow new Error('no');", 'flow.ts:3:7: loading failed: no'],
    ["throw 'no';", 'flow.ts: loading failed: no'],
    ['await 1; export {};', 'await cannot be used'],
    ['export const flow = 1;', 'has no default export'],
    [BUILT.replace("'5s'", "'5'"), 'flow.ts: node "orders", time.outOfOrderness'],
    [BUILT.replace("'large'", "'orders'"), 'flow.ts:5:4: node "orders": the flow already has'],
  ])('a mistake in a module is a problem: %s', async (content, says) => {
    expect(await refusal({ 'flow.ts': content, ...names })).toContain(says);
  });

  test("a process module is found beside the flow, and shares the engine's Decimal", () => {
    const code = `import { Decimal, defineProcess } from 'tidemark';
      export default defineProcess({ onEvent: (_, context) => context.emit({ a: new Decimal('0.1') }) });`;
    const path = write({ 'a.yaml': withProcess, 'code/own.ts': code });
    const { processes, modulePaths } = loadFlowSync(path);
    const rows: object[] = [];
    processes.own.onEvent({}, { emit: (row: object) => rows.push(row) } as never);
    expect(rows).toEqual([{ a: expect.any(Decimal) }]);
    expect(modulePaths).toEqual({ own: join(dirname(path), 'code', 'own.ts') });
  });

  test.each([
    [undefined, 'a.yaml:13:38: node "own", module: there is no file code/own.ts'],
    ['export function onEvent() {}', 'a.yaml:13:38: node "own", module: its default export has no onEvent'],
    ['export default { async onEvent() {} }', 'synchronous'],
    ['export default { onEvent() {}, onTimer: 1 }', 'onTimer is not a function'],
    ['\nexport default {', 'code/own.ts:2:17: node "own": Expected'],
  ])('a process module is checked: %s', async (code, says) => {
    expect(await refusal({ 'a.yaml': withProcess, ...(code && { 'code/own.ts': code }) })).toContain(says);
  });
});
