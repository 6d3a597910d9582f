import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { describeChange } from '../../lib/flow/changes.ts';
import { compileFlow } from '../../lib/flow/compile.ts';
import type { Plan } from '../../lib/flow/plan.ts';
import { hourly, sales, shop, source } from './flows.ts';

const BASE = `
name: shop
nodes:
  orders: { type: source, time: { field: ts, outOfOrderness: 5s }, fields: { price: decimal, sku: string } }
  paid: { type: filter, from: orders, where: price > 0, rename: { a: b, c: d }, remove: [e, f] }
  valued: { type: transform, from: paid, set: { value: price * 2, one: 1 } }
  sales:
    type: aggregate
    from: valued
    window: { type: tumbling, size: 1h }
    groupBy: [product, sku]
    aggregates: { total: { sum: value }, count: { count: "*" } }
  best: { type: topN, from: sales, n: 3, orderBy: [{ desc: total }] }
  shown: { type: filter, from: best, where: topN < 3 }
`;

const base = compileFlow(parse(BASE));

function edited(from: string | RegExp, to: string) {
  const text = BASE.replace(from, to);
  expect(text).not.toBe(BASE);
  return compileFlow(parse(text));
}

const keysOf = (plan: Plan) =>
  Object.fromEntries(plan.nodes.flatMap((node) => ('stateKey' in node ? [[node.name, node.stateKey]] : [])));

test('a fingerprint stays the same from one release to the next', () => {
  expect([base.fingerprint, keysOf(base)]).toEqual(['64aca6c0da959796', { sales: 's0', best: 's1' }]);
});

test.each<[string | RegExp, string]>([
  ['name: shop', 'name: store\nversion: 2'],
  ['5s }', '1m }, idle: { after: 1h, advance: true }'],
  ['5s }', '5s, timeZone: UTC }, encoding: utf8, format: json'],
  ['price: decimal, sku: string', 'sku: string, price: decimal'],
  ['price > 0', '(price>0.0)'],
  ['a: b, c: d }, remove: [e, f]', 'c: d, a: b }, remove: [f, e], output: true'],
  ['value: price * 2, one: 1', 'one: 1, value: price * 2'],
  ['size: 1h', 'size: 60m, offset: 0s, early: 1m, allowedLateness: 0s'],
  [/sales|paid/g, 'renamed-$&'],
  ['n: 3', 'n: 3, rename: { total: sum }, remove: [count]'],
  ['topN < 3', 'topN < 2'],
  [/ {2}shown.*/, '  tap: { type: filter, from: paid, where: b > 1 }'],
  [/( {2}orders[^\n]*\n)(.*)$/s, '$2$1'],
])('state survives changing %s to %s', (from, to) => {
  const plan = edited(from, to);
  expect(plan.fingerprint).toBe(base.fingerprint);
  expect(Object.values(keysOf(plan))).toEqual(Object.values(keysOf(base)));
});

test.each<[string | RegExp, string, string]>([
  ['size: 1h', 'size: 2h', 'node "sales": window.size was 1h and is now 2h'],
  ['size: 1h', 'size: 1h, offset: 5m', 'node "sales": window.offset was not set and is now 5m'],
  ['size: 1h', 'size: 1h, timeZone: Asia/Tokyo', 'node "sales": window.timeZone was not set and is now Asia/Tokyo'],
  ['size: 1h', 'size: 1h, allowedLateness: 1m', 'node "sales": window.allowedLateness was not set and is now 1m'],
  ['[product, sku]', '[sku, product]', 'node "sales": groupBy was [product, sku] and is now [sku, product]'],
  ['sum: value', 'max: value', 'node "sales": aggregates.total was sum(value) and is now max(value)'],
  ['n: 3', 'n: 4', 'node "best": n was 3 and is now 4'],
  [/best(.*)n: 3(.*)best/s, 'top$1n: 4$2top', 'node "top": n was 3 and is now 4'],
  ['desc: total', 'asc: total', 'node "best": orderBy was desc total and is now asc total'],
  ['price > 0', 'price > 1', 'node "paid": where was price > 0 and is now price > 1'],
  ['price * 2', 'price * 3', 'node "valued": set.value was price * 2 and is now price * 3'],
  ['a: b', 'a: z', 'node "paid": rename.a was b and is now z'],
  ['[e, f]', '[e]', 'node "paid": remove was [e, f] and is now [e]'],
  ['field: ts', 'field: at', 'node "orders": time.field was ts and is now at'],
  ['field: ts', 'field: ts, unit: s', 'node "orders": time.unit was not set and is now s'],
  ['outOfOrderness: 5s', 'watermark: w', 'node "orders": time was event and is now producer'],
  ['decimal', 'number', 'node "orders": fields.price was decimal and is now number'],
  [/orders/g, 'events', 'node "events": name was orders and is now events'],
  ['from: paid', 'from: orders', 'node "paid" (filter) no longer shapes the stored state'],
  [/ {2}shown.*/, '  all: { type: sort, from: orders }', 'node "all" (sort) now shapes the stored state'],
])('state does not survive changing %s to %s', (from, to, description) => {
  const plan = edited(from, to);
  expect(plan.fingerprint).not.toBe(base.fingerprint);
  expect(describeChange(base.shape, plan.shape)).toBe(description);
});

test('reordered aggregates keep the fingerprint and their places in the state, and move only in the row', () => {
  const plan = edited(/(total: \{ sum: value \}), (count: \{ count: "\*" \})/, '$2, $1');
  const stored = ({ nodes }: Plan) =>
    nodes.flatMap((node) =>
      'measures' in node ? node.measures.map(({ name, position }) => `${name} ${position}`) : [],
    );
  expect(plan.fingerprint).toBe(base.fingerprint);
  expect([stored(base), stored(plan)]).toEqual([
    ['count 1', 'total 0'],
    ['count 0', 'total 1'],
  ]);
});

describe('structure', () => {
  const printOf = (nodes: object) => compileFlow(shop(nodes)).fingerprint;
  const joined = (left: string, right: string, more = {}) => ({
    [left]: { type: 'filter', from: 'orders', where: 'a' },
    [right]: { type: 'filter', from: 'orders', where: 'b' },
    both: { type: 'join', from: [left, right], window: hourly, on: { x: 'x', y: 'y' } },
    ...more,
  });
  const own = (module: string) => ({ type: 'process', from: 'orders', module });
  const orders = source({ time: 'ingestion' });

  test("a join's input names count only when a stateful node reads it", () => {
    const sorted = { sorted: { type: 'sort', from: 'both' } };
    expect(printOf(joined('a', 'b'))).toBe(printOf(joined('c', 'd')));
    expect(printOf(joined('a', 'b', sorted))).not.toBe(printOf(joined('c', 'd', sorted)));
  });

  test("a join's sides count, and the order of its keys does not", () => {
    const { both } = joined('a', 'b');
    const [before, reordered, swapped] = [both, { ...both, on: { y: 'y', x: 'x' } }, { ...both, from: ['b', 'a'] }].map(
      (node) => compileFlow(shop(joined('a', 'b', { both: node }))),
    );
    expect(reordered).toEqual(before);
    expect(describeChange(before.shape, swapped.shape)).toBe('node "both": from names another input');
  });

  test('the order of fields counts for CSV, where it names the columns', () => {
    const csv = (fields: object) => ({ orders: source({ format: 'csv', fields }), sales: sales() });
    expect(printOf(csv({ a: 'number', b: 'number' }))).not.toBe(printOf(csv({ b: 'number', a: 'number' })));
  });

  test('the end of a long setting counts', () => {
    const filtered = (last: string) => ({
      some: { type: 'filter', from: 'orders', where: `a == "${'x'.repeat(5000)}${last}"` },
      sales: sales({ from: 'some' }),
    });
    expect(printOf(filtered('1'))).not.toBe(printOf(filtered('2')));
    expect(JSON.stringify(compileFlow(shop(filtered('1'))).shape).length).toBeLessThan(1000);
  });

  test('twins get keys of their own, and one more twin is a change', () => {
    const twins = compileFlow(shop({ a: sales(), b: sales() }));
    expect(keysOf(twins)).toEqual({ a: 's0', b: 's1' });
    expect(describeChange(compileFlow(shop({ a: sales() })).shape, twins.shape)).toContain('node "b"');
  });

  test('twin dedupe nodes keep their keys by what comes after them', () => {
    const once = { type: 'dedupe', from: 'orders', by: ['id'], within: '1m' };
    const [short, long] = [sales({ from: 'a' }), sales({ from: 'b', window: { ...hourly, size: '1d' } })];
    const plan = compileFlow(shop({ a: once, b: once, short, long }));
    expect(keysOf(compileFlow(shop({ b: once, a: once, long, short })))).toEqual(keysOf(plan));
    expect(printOf({ a: once, b: once, short, long: { ...long, from: 'a' } })).not.toBe(plan.fingerprint);
  });

  test("a process module's path does not count", () => {
    expect(printOf({ orders, a: own('a.ts') })).toBe(printOf({ orders, b: own('b.ts') }));
  });

  test("twin process nodes never get each other's state", () => {
    const [a, b] = [own('a.ts'), own('b.ts')];
    expect(keysOf(compileFlow(shop({ orders, b, a })))).toEqual(keysOf(compileFlow(shop({ orders, a, b }))));
    expect(printOf({ orders, a, b })).not.toBe(printOf({ orders, z: a, b }));
  });
});
