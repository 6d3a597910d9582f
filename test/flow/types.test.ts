import ts from 'typescript';
import { beforeAll, expect, test } from 'vitest';
import { packagePath } from '../../lib/core/package-root.ts';
import { BUILTINS } from '../../lib/flow/expression/evaluate.ts';

const PRELUDE = `
import { Decimal, defineProcess, type EventOf, eventType, flow, type RowOf, type Value, type WindowFields } from '../../lib/index.ts';
interface Order { ts: string; sku: string; price: number; cost: string; discount?: number; user: { id: number; tier: string }; tags: string[] }
interface Tree { id: number; parent?: Tree }
const time = { field: 'ts', outOfOrderness: '5s' } as const;
const window = { type: 'tumbling', size: '1h' } as const;
const shop = flow('shop').source('orders', { event: eventType<Order>(), time, fields: { cost: 'decimal' } });
const from = 'orders';
const sales = shop.aggregate('sales', { from, window, groupBy: ['sku', 'user.tier'], aggregates: { total: { sum: 'price' } } });
const loose = flow('shop').source('orders', { time });
const code = defineProcess<{ sku: string }, number, { alert: string }>({ onEvent() {} });
type Flat<T> = T extends Decimal | unknown[] ? T : T extends object ? { [K in keyof T]: Flat<T[K]> } : T;
type Same<A, B> = [A, B] extends [B, A] ? (0 extends 1 & A ? false : true) : false;
`;

/** Each compiles with the first word in `«right|wrong»`, and not with the second. */
const MISTAKES = [
  `flow('a').source('x', { event: eventType<Order>(), time: { field: '«ts|tz»', outOfOrderness: '5s' } })`,
  `flow('a').source('x', { time: { field: 'ts', outOfOrderness: '«5s|5 sec»' } })`,
  `flow('a').source('x', { event: eventType<Order>(), time, fields: { 'user.«id|di»': 'string' } })`,
  `flow('a').source('x', { fields: { «ts|at»: 'time' }, time })`,
  `flow('a').source('x', { event: eventType<Tree>(), time: 'ingestion', remove: ['parent.parent.«id|di»'] })`,
  `shop.sort('«x|orders»', { from })`,
  `shop.sort('x', { from: '«orders|order»' })`,
  `shop.sort('x', { from, «output|outptu»: true })`,
  `shop.sort('x', { from, rename: { «sku|skew»: 'a', price: 'b' } })`,
  `shop.sort('x', { from, rename: { sku: 'a' }, remove: ['«a|sku»'] })`,
  `shop.sort('a', { from, remove: ['user.id'] }).dedupe('x', { from: 'a', by: ['user.«tier|id»'], within: '1m' })`,
  `shop.filter('x', { from, where: '«price|prize» > 1 && sku != "no such field"' })`,
  `shop.filter('x', { from, where: 'lower(user.«tier|teir») in ["a\\\\"b", sku]' })`,
  `shop.filter('x', { from, where: '«tags|tag»[0] == \`sku\`' })`,
  `shop.transform('x', { from, set: { a: 1, b: '«price|prize» * 1e-3' } })`,
  `shop.aggregate('x', { from, window, groupBy: ['user.«tier|teir»'], aggregates: {} })`,
  `shop.aggregate('x', { from, window: { type: '«tumbling|rolling»', size: '1h' }, aggregates: {} })`,
  `shop.aggregate('x', { from, window, aggregates: { a: { sum: '«price|sku»' } } })`,
  `shop.aggregate('x', { from, window, aggregates: { a: { avg: '«cost|ts»' } } })`,
  `shop.aggregate('x', { from, window, aggregates: { a: { sum: 'user.«id|tier»' } } })`,
  `shop.aggregate('x', { from, window, aggregates: { a: { min: '«sku|skew»' } } })`,
  `shop.aggregate('x', { from, window, aggregates: { a: { percentile: 'price'«, at: 0.5|» } } })`,
  `shop.transform('a', { from, set: { b: '«length|lower»(sku)' } }).aggregate('x', { from: 'a', window, aggregates: { c: { sum: 'b' } } })`,
  `loose.transform('a', { from, set: { b: '«length|lower»(any)' } }).aggregate('x', { from: 'a', window, aggregates: { c: { sum: 'b' }, d: { sum: 'any.thing' } } })`,
  `sales.topN('x', { from: 'sales', n: 1, orderBy: [{ desc: '«total|price»' }] })`,
  `sales.topN('x', { from: 'sales', n: 1, groupBy: ['user.«tier|id»'], orderBy: [{ asc: 'sku' }] })`,
  `sales.join('x', { from: [from, 'sales'], window, on: { «price|total»: 'total' } })`,
  `sales.join('x', { from: [from, 'sales'], window, on: { price: '«total|price»' } })`,
  `sales.join('a', { from: [from, 'sales'], window, on: { sku: 'sku' } }).filter('x', { from: 'a', where: '«sales.|»total > 1' })`,
  `shop.sort('a', { from, remove: ['«price|sku»'] }).process('x', { from: 'a', module: 'a.ts', code })`,
  `shop.process('a', { from, module: 'a.ts', code }).filter('x', { from: 'a', where: '«alert|sku» == ""' })`,
];

const aggregated = (measure: string) => `shop.aggregate('x', { from, window, aggregates: { a: { ${measure} } } })`;
const computed = (expression: string) => `shop.transform('x', { from, set: { a: '${expression}' } })`;

/** A flow, a part of the row type of its node `x`, and what that must be. */
const TYPES = [
  [
    `flow('a').source('x', { time, fields: { ts: 'time', 'a.b': 'decimal' } })`,
    '',
    '{ ts: number; a: { b: Decimal } }',
  ],
  [`shop.sort('x', { from })`, "['cost']", 'Decimal'],
  [`shop.sort('x', { from })`, "['discount']", 'number | undefined'],
  [
    `shop.sort('x', { from, rename: { 'user.id': 'who', sku: 'price', price: 'sku' }, remove: ['ts', 'cost', 'discount', 'tags'] })`,
    '',
    '{ user: { tier: string }; who: number; price: string; sku: number }',
  ],
  [`sales.sort('x', { from: 'sales' })`, '', "{ sku: string; 'user.tier': string; total: number } & WindowFields"],
  [
    `sales.topN('x', { from: 'sales', n: 1, orderBy: [{ asc: 'sku' }], remove: ['user.tier', 'total'] })`,
    '',
    '{ sku: string; topN: number } & WindowFields',
  ],
  [`sales.join('x', { from: [from, 'sales'], window, on: { sku: 'sku' } })`, "['sales']['total']", 'number'],
  [
    `sales.join('x', { from: [from, 'sales'], window, on: { sku: 'sku' }, kind: 'left' })`,
    "['sales']",
    "RowOf<typeof sales, 'sales'> | null",
  ],
  [`shop.process('x', { from, module: 'a.ts', code })`, '', '{ alert: string }'],
  [`loose.process('x', { from, module: 'a.ts', code })`, '', '{ alert: string }'],
  [`shop.process('x', { from, module: 'a.ts', code: defineProcess({ onEvent() {} }) })`, "['any']", 'Value'],
  [`shop.process('x', { from, module: 'a.ts' })`, "['any']", 'Value'],
  [
    `loose.aggregate('x', { from, window, groupBy: ['a.b'], aggregates: { c: { sum: 'd' } } })`,
    "['c']",
    'number | null',
  ],
  [`loose.filter('x', { from, where: 'a.b > 1', rename: { c: 'd' }, remove: ['e'] })`, "['other']", 'Value'],
  [`shop.filter('x', { from, where: '${'price > 1 && '.repeat(100)}true' })`, "['sku']", 'string'],
  [`shop.filter('x', { from, where: String('price > 1') })`, "['sku']", 'string'],
  ...[
    [aggregated("count: '*'"), 'number'],
    [aggregated("sum: 'cost'"), 'Decimal'],
    [aggregated("avg: 'discount'"), 'number | null'],
    [aggregated("stddev: 'price'"), 'number | null'],
    [aggregated("last: 'user.tier'"), 'string'],
    [aggregated("countDistinct: 'sku'"), 'number'],
    [computed('user.id'), 'number'],
    [computed('-price * (2 + user.id)'), 'number'],
    [computed('price / 2'), 'number | null'],
    [computed('price - discount'), 'number | null'],
    [computed('price * (discount ?? 0)'), 'number'],
    [computed('round(cost * 2, 2)'), 'Decimal'],
    [computed('price > 1 && sku in ["a"]'), 'boolean'],
    [computed('discount == null'), 'boolean'],
    [computed('price > 9 ? "high" : price > 4 ? 1 : null'), 'string | number | null'],
    [computed('concat(sku, "(", price)'), 'string'],
    [computed('coalesce(discount, price)'), 'number'],
    [computed('tags[0]'), 'Value'],
  ].map(([built, type]) => [built, "['a']", type]),
];

const FUNCTIONS = [...BUILTINS.keys()].filter((name) => /^[a-z]/.test(name) && name !== 'in');

const choose = (code: string, which: '$1' | '$2') => code.replace(/«(.*)\|(.*)»/, which);
const asserting = ([built, part, type]: string[]) =>
  `{ const built = ${built}; const same: Same<Flat<RowOf<typeof built, 'x'>${part}>, Flat<${type}>> = true; }`;
const typedCall = (name: string) =>
  `{ const built = ${computed(`${name}(price)`)}; const same: Same<RowOf<typeof built, 'x'>['a'], Value> = false; }`;
const EVENT = "{ const same: Same<EventOf<typeof sales, 'orders'>, Order> = true; }";
const WRONG_TYPE = asserting([computed('price'), "['a']", 'string']);

const lines = [
  ...MISTAKES.flatMap((code) => [choose(code, '$1'), choose(code, '$2')]),
  ...TYPES.map(asserting),
  ...FUNCTIONS.map(typedCall),
  EVENT,
  WRONG_TYPE,
];
const errors = new Map<string, string>();

beforeAll(() => {
  const path = packagePath('test', 'flow', 'sample.ts').replaceAll('\\', '/');
  const text = `${PRELUDE.replace(/(?<![;{])\n/g, ';').replaceAll('\n', ' ')}\n${lines.join(';\n')}`;
  const options: ts.CompilerOptions = {
    strict: true,
    noEmit: true,
    skipLibCheck: true,
    allowImportingTsExtensions: true,
    module: ts.ModuleKind.NodeNext,
    lib: ['lib.es2024.d.ts'],
    types: [],
  };
  const host = ts.createCompilerHost(options);
  host.readFile = (name) => (name === path ? text : ts.sys.readFile(name));
  const program = ts.createProgram([path], options, host);
  const file = program.getSourceFile(path) as ts.SourceFile;
  for (const found of [...program.getSyntacticDiagnostics(file), ...program.getSemanticDiagnostics(file)]) {
    const line = lines[file.getLineAndCharacterOfPosition(found.start ?? 0).line - 1] ?? PRELUDE;
    errors.set(line, ts.flattenDiagnosticMessageText(found.messageText, '\n'));
  }
});

test('the shared flows compile, and a wrong row type is noticed', () => {
  expect([errors.get(PRELUDE), errors.get(EVENT)]).toEqual([undefined, undefined]);
  expect(errors.has(WRONG_TYPE)).toBe(true);
});

test.each(MISTAKES)('%s', (code) => {
  expect(errors.get(choose(code, '$1'))).toBeUndefined();
  expect(errors.get(choose(code, '$2'))).toMatch(/not assignable|does not exist|missing/);
});

test('the error for an expression names the field', () => {
  expect([...errors.values()].join()).toContain('no such field: user.teir');
});

test.each(TYPES)('%s has the row type %s %s', (...row) => expect(errors.get(asserting(row))).toBeUndefined());

test('the compiler knows the result of every function', () => {
  expect(FUNCTIONS.filter((name) => errors.has(typedCall(name)))).toEqual([]);
});
