import { describe, expect, test } from 'vitest';
import { DAY, HOUR, MINUTE } from '../../lib/core/time.ts';
import { compileFlow, inspectFlow } from '../../lib/flow/compile.ts';
import { nodeNamed } from '../../lib/flow/plan.ts';
import { hourly, sales, shop, source } from './flows.ts';

const planned = (name: string, nodes: object) => nodeNamed(compileFlow(shop(nodes)), name);
const top = (settings: object) => ({ type: 'topN', from: 'sales', n: 1, orderBy: [{ desc: 'total' }], ...settings });

describe('a plan', () => {
  test('has every default, and is plain JSON', () => {
    const plan = compileFlow({ $schema: './flow.schema.json', ...shop({ sales: sales() }) });
    expect(JSON.parse(JSON.stringify(plan))).toStrictEqual(plan);
    expect(plan.version).toBe(1);
    expect(plan.nodes[0]).toEqual({
      name: 'orders',
      type: 'source',
      from: [],
      format: 'json',
      fields: [],
      time: { mode: 'event', field: 'ts', outOfOrderness: 5000 },
      idle: { afterMs: 30_000, advance: false },
      output: false,
      rename: [],
      remove: [],
      latenessMs: 0,
    });
  });

  test('puts nodes after their inputs, and makes unread and marked nodes outputs', () => {
    const { nodes } = compileFlow({
      name: 'shop',
      nodes: { best: top({}), sales: sales({ output: true }), orders: source() },
    });
    expect(nodes.map(({ name, output }) => [name, output])).toEqual([
      ['orders', false],
      ['sales', true],
      ['best', true],
    ]);
  });

  test.each([
    ['ingestion', { mode: 'ingestion' }, true],
    ['processing', { mode: 'processing' }, true],
    [{ field: 'ts', watermark: 'w', unit: 's' }, { mode: 'producer', field: 'ts', watermark: 'w', unit: 's' }, false],
  ])('reads the time %j', (time, expected, advance) => {
    expect(planned('orders', { orders: source({ time }) })).toMatchObject({ time: expected, idle: { advance } });
  });

  test('keeps the settings of a CSV source', () => {
    const csv = { format: 'csv', delimiter: '\t', decimalMark: ',' };
    const orders = source({ ...csv, encoding: 'latin1', fields: { ts: 'time', a: 'string' } });
    const fields = Object.entries({ ts: 'time', a: 'string' });
    expect(planned('orders', { orders })).toMatchObject({ ...csv, encoding: 'windows-1252', fields });
  });

  test.each([
    [
      { type: 'tumbling', size: '1.5h' },
      { size: { ms: 90 * MINUTE }, every: { ms: 90 * MINUTE }, offsetMs: 0 },
    ],
    [{ type: 'tumbling', size: '1w', offset: '-1h' }, { offsetMs: 4 * DAY - HOUR }],
    [{ type: 'tumbling', size: '7d' }, { offsetMs: 0 }],
    [{ type: 'rolling', size: '2w', every: '1d' }, { offsetMs: 0 }],
    [{ type: 'rolling', size: '14d', every: '1w' }, { offsetMs: 4 * DAY }],
    [{ type: 'cumulative', size: '1w', every: '1d' }, { offsetMs: 4 * DAY }],
    [
      { type: 'rolling', size: '3mo', every: '1mo' },
      { size: { months: 3 }, every: { months: 1 } },
    ],
    [
      { type: 'cumulative', size: '1mo', every: '6h' },
      { size: { months: 1 }, every: { ms: 6 * HOUR } },
    ],
    [{ type: 'session', gap: '1.1s' }, { gapMs: 1100 }],
  ])('reads the window %j', (window, expected) => {
    expect(planned('sales', { sales: sales({ window }) })).toMatchObject({ window: expected });
  });

  test('carries the largest lateness and the shortest early interval downstream', () => {
    const best = planned('best', {
      sales: sales({ window: { ...hourly, allowedLateness: '2m', early: '1m' } }),
      big: { type: 'filter', from: 'sales', where: 'total > 1' },
      best: top({ from: 'big', window: { type: 'tumbling', size: '1d', allowedLateness: '1m', early: '1h' } }),
    });
    expect(best).toMatchObject({ latenessMs: 2 * MINUTE, earlyMs: MINUTE });
  });

  test.each([
    { type: 'filter', where: 'true' },
    { type: 'transform', set: { a: 1 } },
    { type: 'dedupe', by: ['product'], within: '0s' },
    { type: 'sort', remove: ['windowStart'] },
  ])('reuses a window through a $type', (between) => {
    const nodes = { sales: sales(), between: { ...between, from: 'sales' }, best: top({ from: 'between' }) };
    expect(planned('best', nodes)).toMatchObject({ window: { type: 'reused' } });
  });

  test('lets a join reuse one window that is spelled in two ways', () => {
    const other = sales({ window: { type: 'tumbling', size: '60m', timeZone: 'UTC' } });
    const both = { type: 'join', from: ['sales', 'other'], on: { product: 'product' } };
    expect(planned('both', { sales: sales(), other, both })).toMatchObject({
      window: { type: 'reused' },
      kind: 'inner',
    });
  });

  test('follows a declared string through renames, copies, groups, aggregates and joins', () => {
    const best = planned('best', {
      orders: source({ fields: { 'user.zip': 'string' }, rename: { user: 'buyer' } }),
      copied: { type: 'transform', from: 'orders', set: { who: 'buyer', low: 'lower(buyer.zip)', id: 'text(id)' } },
      sales: sales({ from: 'copied', groupBy: ['who.zip', 'low'], aggregates: { least: { min: 'id' } } }),
      both: { type: 'join', from: ['sales', 'orders'], window: hourly, on: { low: 'low' } },
      best: top({
        from: 'both',
        orderBy: ['sales.who.zip', 'sales.least', 'orders.buyer.zip', 'sales.low', 'orders.other'].map((asc) => ({
          asc,
        })),
      }),
    });
    expect(best.type === 'topN' && best.orderBy.map(({ text }) => text)).toEqual([
      true,
      true,
      true,
      undefined,
      undefined,
    ]);
  });

  test('forgets a declared type once the field is set anew', () => {
    const total = planned('sales', {
      orders: source({ fields: { price: 'string' } }),
      priced: { type: 'transform', from: 'orders', set: { price: 'number(price)' } },
      sales: sales({ from: 'priced' }),
    });
    expect(total.type === 'aggregate' && total.measures[0].text).toBeUndefined();
  });

  test('lets two fields swap names, and a rank replace an earlier rank', () => {
    const nodes = {
      sales: sales({ rename: { total: 'product', product: 'total' } }),
      a: top({}),
      b: top({ from: 'a' }),
    };
    expect(planned('b', nodes).type).toBe('topN');
  });
});

describe('inspection', () => {
  const names = (list: { fields: { name: string }[] }) => list.fields.map(({ name }) => name);

  test('lists the fields and windows of an unfinished flow', () => {
    const { plan, nodes, problems } = inspectFlow(
      shop({
        sales: sales({ rename: { total: 'sum' }, remove: ['windowTime'] }),
        best: { type: 'topN', from: 'sales' },
      }),
    );
    expect(plan).toBeUndefined();
    expect(problems.map(({ node, setting }) => `${node} ${setting}`)).toEqual(['best n', 'best orderBy']);
    expect(names(nodes.sales.beforeRename)).toEqual(['product', 'total', 'windowStart', 'windowEnd', 'windowTime']);
    expect(names(nodes.best.input[0]).sort()).toEqual(['product', 'sum', 'windowEnd', 'windowStart']);
    expect(nodes.best).toMatchObject({ window: hourly, reusableWindow: hourly, reused: true, output: { open: false } });
    expect(nodes.sales).toMatchObject({ window: hourly, reusableWindow: undefined, reused: false });
  });

  test('carries sample fields downstream without changing the plan', () => {
    const flow = shop({ kept: { type: 'sort', from: 'orders', rename: { user: 'buyer', a: 'b' }, remove: ['note'] } });
    const { plan, nodes } = inspectFlow(flow, { sourceFields: { orders: ['b', 'note', 'user.id'] } });
    expect(names(nodes.kept.output).sort()).toEqual(['b', 'buyer', 'buyer.id', 'ts']);
    expect(plan).toEqual(compileFlow(flow));
  });
});
