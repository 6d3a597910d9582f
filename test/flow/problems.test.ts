import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { compileFlow, inspectFlow } from '../../lib/flow/compile.ts';
import { FlowError } from '../../lib/flow/problems.ts';
import { hourly, problemsOf, reportOf, sales, shop, source } from './flows.ts';

type Refusal = [setting: string, node: object, says: string];

/** The node `x` has this one problem, which has a fix. */
function expectRefusal(nodes: object, setting: string, says: string) {
  expect(problemsOf(shop(nodes))).toMatchObject([{ node: 'x', setting, fix: expect.any(String) }]);
  expect(reportOf(shop(nodes))).toContain(says);
}

const time = (settings: object) => ({ time: { field: 'ts', outOfOrderness: '1s', ...settings } });
const top = (settings = {}) => ({ type: 'topN', from: 'sales', n: 1, orderBy: [{ desc: 'total' }], ...settings });
const join = (settings = {}) => ({
  type: 'join',
  from: ['orders', 'sales'],
  window: hourly,
  on: { a: 'product' },
  ...settings,
});

test.each<Refusal>([
  ['time', { time: undefined }, 'Add it, as in time: '],
  ['time', { time: 'event' }, 'ingestion or processing'],
  ['time.outOfOrderness', { time: { field: 'ts' } }, 'has no default'],
  ['time.outOfOrdernes', { time: { field: 'ts', outOfOrdernes: '1s' } }, 'Did you mean "outOfOrderness"?'],
  ['time.outOfOrderness', time({ outOfOrderness: 5 }), 'as in 5s'],
  ['time.outOfOrderness', time({ outOfOrderness: '5 minutes' }), 'Did you mean 5m?'],
  ['time.outOfOrderness', time({ outOfOrderness: '-1s' }), 'negative'],
  ['time.outOfOrderness', time({ outOfOrderness: '1mo' }), 'cannot be in months'],
  ['time.outOfOrderness', time({ watermark: 'w' }), 'has no effect'],
  ['time.unit', time({ unit: 'sec' }), 'one of s, ms, us, ns'],
  ['time.timeZone', time({ timeZone: 'Europe/Pari' }), 'Did you mean "Europe/Paris"?'],
  ['time.format', time({ format: 'YYYY-MM-dd' }), 'write yyyy'],
  ['time.format', time({ format: 'yyyy-mm-dd' }), 'MM is the month'],
  ['time.format', time({ format: 'yyyy-MM-dd HH:MM' }), 'the month twice'],
  ['time.format', time({ format: 'yyyy-MM-dd hh:mm' }), '12-hour clock'],
  ['time.format', time({ format: '%Y-%m-%d' }), '% codes'],
  ['time.format', time({ format: "yyyy-MM-dd'T" }), 'quote is not closed'],
  ['idle.after', { idle: { after: '0s' } }, 'above zero'],
  ['format', { format: 'jsonl' }, 'Did you mean "json"?'],
  ['fields.a', { fields: { a: 'int' } }, 'Did you mean "number"?'],
  ['fields.ts', { fields: { ts: 'boolean' } }, 'holds a time'],
  ['fields.2024', { format: 'csv', fields: { ts: 'time', 2024: 'number' } }, 'cannot keep its place'],
  ['encoding', { encoding: 'klingon' }, 'is not an encoding'],
  ['delimiter', { delimiter: ';' }, 'only for CSV'],
  ['delimiter', { format: 'csv', delimiter: '\\t' }, 'one ASCII sign'],
  ['from', { from: 'orders' }, 'is not a setting of this source node'],
  ['output', { output: false }, 'no node reads this one'],
  ['rename.a', { rename: { a: 'ts' } }, 'clashes'],
  ['rename.b', { rename: { a: 'c', b: 'c' } }, 'clashes'],
  ['remove[0]', { rename: { a: 'b' }, remove: ['a'] }, 'renamed or removed'],
])('a source is refused at %s: %j', (setting, settings, says) => expectRefusal({ x: source(settings) }, setting, says));

test.each<Refusal>([
  ['type', { type: 'sliding' }, 'Did you mean "rolling"?'],
  ['type', { size: '1h' }, 'is missing'],
  ['sise', { type: 'tumbling', sise: '1h' }, 'Did you mean "size"?'],
  ['size', { type: 'tumbling', size: '0s' }, 'above zero'],
  ['size', { type: 'tumbling', size: '-1h' }, 'above zero'],
  ['size', { type: 'tumbling', size: '0.5ms' }, 'whole number'],
  ['size', { type: 'tumbling', size: '99999999999999999999w' }, 'over 1000 years'],
  ['every', { ...hourly, every: '1m' }, 'is not a setting of this tumbling window'],
  ['every', { type: 'rolling', size: '1h' }, 'is missing'],
  ['every', { type: 'rolling', size: '1h', every: '2h' }, 'longer than the size'],
  ['every', { type: 'rolling', size: '1d', every: '1ms' }, 'the limit is 100000'],
  ['every', { type: 'rolling', size: '1mo', every: '1d' }, 'months differ'],
  ['every', { type: 'cumulative', size: '90d', every: '1mo' }, 'months differ'],
  ['every', { type: 'cumulative', size: '1h', every: '7m' }, 'not a multiple'],
  ['every', { type: 'cumulative', size: '3mo', every: '2mo' }, 'not a multiple'],
  ['every', { type: 'cumulative', size: '1mo', every: '1w' }, 'does not divide every month'],
  ['every', { type: 'cumulative', size: '1mo', every: '1s' }, 'the limit is'],
  ['offset', { ...hourly, offset: '1mo' }, 'cannot be in months'],
  ['timeZone', { ...hourly, timeZone: 'New York' }, 'Did you mean "America/New_York"?'],
  ['allowedLateness', { ...hourly, allowedLateness: '1mo' }, 'cannot be in months'],
  ['early', { ...hourly, early: '0s' }, 'above zero'],
  ['gap', { type: 'session', gap: '1mo' }, 'cannot be in months'],
  ['offset', { type: 'session', gap: '1m', offset: '1s' }, 'session window'],
  ['timeZone', { type: 'session', gap: '1m', timeZone: 'UTC' }, 'session window'],
])('a window is refused at %s: %j', (setting, window, says) => {
  expectRefusal({ x: sales({ window }), after: top({ from: 'x' }) }, `window.${setting}`, says);
});

test.each<Refusal>([
  ['type', { type: 'agregate', from: 'orders' }, 'Did you mean "aggregate"?'],
  ['from', sales({ from: 'order' }), 'Did you mean "orders"?'],
  ['from', sales({ from: ['orders'] }), "a node's name"],
  ['from', { type: 'sort', from: 'x' }, 'cycle: x -> x'],
  ['window', sales({ window: undefined }), 'no window to reuse'],
  ['windw', { ...sales({ window: undefined }), windw: hourly }, 'Did you mean "window"?'],
  ['groupBy', sales({ groupBy: 'product' }), '[square brackets]'],
  ['groupBy[0]', sales({ groupBy: [2024] }), 'in quotes'],
  ['groupBy[1]', sales({ groupBy: ['a', 'a'] }), 'listed twice'],
  ['groupBy[0]', sales({ groupBy: ['windowEnd'] }), 'clashes'],
  ['aggregates', sales({ groupBy: [], aggregates: {} }), 'is empty'],
  ['aggregates.product', sales({ aggregates: { product: { count: '*' } } }), 'clashes'],
  ['aggregates.windowStart', sales({ aggregates: { windowStart: { min: 'ts' } } }), 'clashes'],
  ['aggregates.a', sales({ aggregates: { a: 'sum(price)' } }), 'such as { sum: price }'],
  ['aggregates.a', sales({ aggregates: { a: { min: 'p', max: 'p' } } }), 'one function'],
  ['aggregates.a.mean', sales({ aggregates: { a: { mean: 'p' } } }), 'Did you mean "avg"?'],
  ['aggregates.a.sum', sales({ aggregates: { a: { sum: '*' } } }), 'only count'],
  ['aggregates.a.sum', sales({ aggregates: { a: { sum: 'sku' } } }), '"sku" is text'],
  ['aggregates.a.at', sales({ aggregates: { a: { percentile: 'p' } } }), 'is missing'],
  ['aggregates.a.at', sales({ aggregates: { a: { percentile: 'p', at: 99 } } }), 'from 0 to 1'],
  ['aggregates.a.at', sales({ aggregates: { a: { sum: 'p', at: 0.5 } } }), 'only for percentile'],
  ['aggregates.a.sum', sales({ from: 'sales', aggregates: { a: { sum: 'price' } } }), 'Choose from: product, total'],
  ['rename.total', sales({ rename: { total: 'product' } }), 'clashes'],
  ['rename.totl', sales({ rename: { totl: 'sum' } }), 'Did you mean "total"?'],
  ['n', top({ n: 0 }), 'from 1 to'],
  ['n', top({ n: '3' }), 'out of the quotes'],
  ['orderBy', top({ orderBy: [] }), 'at least one'],
  ['orderBy[0]', top({ orderBy: [{ asc: 'total', desc: 'total' }] }), 'either asc or desc'],
  ['orderBy[0].desc', top({ orderBy: [{ desc: 'Total' }] }), 'Did you mean "total"?'],
  ['orderBy[0].desc', top({ orderBy: [{ desc: 'total.net' }] }), 'is not a field'],
  ['from', top({ from: 'orders', window: hourly }), '"topN" of "orders" clashes'],
  ['where', { type: 'filter', from: 'orders', where: 'price * 2' }, 'must be true or false, but is a number'],
  ['where', { type: 'filter', from: 'orders', where: '"kind == 1"' }, 'must be true or false'],
  ['where', { type: 'filter', from: 'orders', where: 'secret.a > 1 && secret.a < 9' }, 'no longer a field'],
  ['set.a', { type: 'transform', from: 'sales', set: { b: 1, a: 'b + 1' } }, '"b" is not a field of "sales"'],
  ['set', { type: 'transform', from: 'sales', set: {} }, 'is empty'],
  ['by', { type: 'dedupe', from: 'orders', by: [], within: '1m' }, 'at least one'],
  ['from', join({ from: ['sales', 'sales'], on: { total: 'total' } }), 'joined with itself'],
  ['from', join({ from: ['sales'] }), 'two nodes'],
  ['window', join({ window: undefined }), '"orders" have no window to reuse'],
  ['on', join({ on: {} }), 'is empty'],
  ['on.a', join({ on: { a: 'id' } }), 'is not a field of "sales"'],
  ['on.sku', join({ on: { sku: 'total' } }), 'never match'],
  ['remove[0]', join({ remove: ['sales.price'] }), 'is not a field'],
  ['remove[0]', join({ remove: ['price'] }), 'as in "orders.price"'],
])('a node is refused at %s: %j', (setting, x, says) => {
  const orders = source({ fields: { sku: 'string', topN: 'number' }, remove: ['secret'] });
  expectRefusal({ orders, sales: sales(), x }, setting, says);
});

describe('across nodes', () => {
  const advancing = source({ idle: { advance: false } });
  const process = { type: 'process', from: 'orders', module: './a.ts' };

  test.each([{ type: 'sort' }, { type: 'dedupe', by: ['total'], within: '1m' }, process])(
    'rows that may be revised cannot reach a $type',
    (node) => {
      const revised = sales({ window: { ...hourly, allowedLateness: '1m' } });
      const nodes = { orders: advancing, sales: revised, best: top(), x: { ...node, from: 'best' } };
      expectRefusal(nodes, 'from', '"sales" has allowedLateness');
    },
  );

  test('a process node ends a window', () => {
    const nodes = { orders: advancing, sales: sales(), own: { ...process, from: 'sales' }, x: top({ from: 'own' }) };
    expectRefusal(nodes, 'window', 'no window to reuse');
  });

  test('a join cannot reuse two windows', () => {
    const x = join({ from: ['sales', 'daily'], window: undefined, on: { total: 'total' } });
    expectRefusal(
      { sales: sales(), daily: sales({ window: { ...hourly, size: '1d' } }), x },
      'window',
      'different windows',
    );
  });

  test('only event time needs `advance` stated for a process node', () => {
    const orders = source({ time: 'ingestion' });
    expectRefusal({ orders, x: source(), own: { ...process, from: 'x' } }, 'idle.advance', 'must be stated');
  });

  test('a cycle is named once', () => {
    const nodes = { a: { type: 'sort', from: 'b' }, b: { type: 'sort', from: 'x' }, x: top({ from: 'a' }) };
    expectRefusal(nodes, 'from', 'a -> x -> b -> a');
  });

  test('every problem comes at once, in one error', () => {
    const flow = {
      ...shop({ sales: sales({ window: 1, aggregates: { a: { sum: '*' } } }), b: top({ n: 0 }) }),
      extra: 1,
    };
    expect(() => compileFlow(flow)).toThrow(FlowError);
    expect(problemsOf(flow).map(({ setting }) => setting)).toEqual([
      'extra',
      'window',
      'n',
      'aggregates.a.sum',
      'orderBy[0].desc',
    ]);
  });
});

describe('the flow as a whole', () => {
  const circular: Record<string, unknown> = {};
  circular.self = circular;
  const doubling = Array.from({ length: 30 }).reduce((inner) => [inner, inner], 1);
  const many = Object.fromEntries(Array.from({ length: 200 }, (_, i) => [`n${i}`, source()]));

  test.each([
    ['nothing', undefined, 'is empty'],
    ['a list', [], 'not a flow'],
    ['no name', { nodes: shop().nodes }, 'name: is missing'],
    ['no nodes', { name: 'a', nodes: {} }, 'Add a source'],
    ['a name unfit for a key', { ...shop(), name: 'café #1' }, 'Did you mean "cafe-1"?'],
    ['version 0', { ...shop(), version: 0 }, 'Make it a whole number from 1'],
    ['a dotted node name', shop({ 'my.node': source() }), 'Call it "my-node"'],
    ['a node named like a method', shop({ constructor: source() }), 'reserved'],
    ['__proto__', shop({ orders: source({ fields: JSON.parse('{"__proto__":"string"}') }) }), 'reserved'],
    ['a function', shop({ a: { type: 'filter', from: 'orders', where: () => true } }), 'expression as text'],
    ['circular data', circular, 'levels deep'],
    ['shared data that doubles', doubling, 'over 50000 values'],
    ['too many nodes', shop(many), 'the limit is 200'],
  ])('refuses %s', (_, definition, says) => expect(reportOf(definition)).toContain(says));

  test('keeps control characters out of the terminal', () => {
    expect(reportOf(shop({ '\u001b[2J\n': source() }))).toMatch(/^node "\\u001b\[2J\\u000a": /);
  });

  test('shows only the first hundred problems', () => {
    const unknown = Object.fromEntries(Array.from({ length: 5000 }, (_, i) => [`setting${i}`, 1]));
    const lines = reportOf(shop({ orders: source(unknown) })).split('\n');
    expect([lines.length, lines.at(-1)]).toEqual([201, 'There are more problems.']);
  });

  test('inspects joins of joins without listing every path', () => {
    const nodes: Record<string, object> = { j0: sales() };
    for (let i = 0; i < 60; i++) {
      nodes[`f${i}`] = { type: 'filter', from: `j${i}`, where: 'true' };
      nodes[`j${i + 1}`] = { type: 'join', from: [`j${i}`, `f${i}`], on: { windowEnd: 'windowEnd' } };
    }
    expect(inspectFlow(shop(nodes)).plan?.nodes).toHaveLength(122);
  });

  test('any change to a valid flow gives a plan or problems', () => {
    const valid = shop({
      orders: source({ idle: { advance: true }, fields: { a: 'string' } }),
      once: { type: 'dedupe', from: 'orders', by: ['id'], within: '1m', rename: { b: 'c' } },
      more: { type: 'transform', from: 'once', set: { price: 'c * 2' }, remove: ['d.e'] },
      sales: sales({ from: 'more', window: { type: 'rolling', size: '1h', every: '1m' } }),
      best: top(),
      both: join(),
      own: { type: 'process', from: 'both', module: 'a.ts' },
    });
    const slots = (value: unknown): [Record<string, unknown>, string][] =>
      typeof value === 'object' && value
        ? Object.entries(value).flatMap(([key, inner]) => [[value as Record<string, unknown>, key], ...slots(inner)])
        : [];
    const known = slots(valid).map(([owner, key]) => owner[key]);
    const replacement = fc.oneof(fc.jsonValue({ maxDepth: 2 }), fc.constantFrom(undefined, 'toString', ...known));
    const property = fc.property(fc.array(fc.tuple(fc.nat(), replacement), { maxLength: 3 }), (changes) => {
      const flow = structuredClone(valid);
      const places = slots(flow);
      for (const [at, value] of changes)
        places[at % places.length][0][places[at % places.length][1]] = structuredClone(value);
      const { plan, problems } = inspectFlow(flow);
      expect(plan === undefined).toBe(problems.length > 0);
      expect(reportOf(flow)).not.toMatch(/Invalid input|undefined|\[object/);
    });
    fc.assert(property, { seed: 5, numRuns: 1000 });
  });
});
