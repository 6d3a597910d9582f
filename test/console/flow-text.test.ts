import fc from 'fast-check';
import { expect, test } from 'vitest';
import { rewriteFlow } from '../../lib/console/flow-text.ts';
import { connect, removeNode, renameNode, withNode } from '../../lib/console/page/edits.ts';
import { parseFlowText } from '../../lib/flow/document.ts';

const parse = (text) => parseFlowText(text).definition;

const SHOP = `# The shop's sales.
name: shop

nodes:
  # Straight from the till.
  orders:
    type: source
    time: { field: ts, outOfOrderness: 5s }   # phones are slow

  sales:
    type: aggregate
    from: orders # not refunds
    window: { type: tumbling, size: 1h }
    groupBy: [product]
    aggregates:
      total: { sum: price } # before tax
      orders: { count: "*" }
  best:
    type: topN
    from: sales
    n: 3 # a podium
    orderBy:
      - desc: total # most first
      - asc: product # ties
# The end.
`;

function edited(text, change) {
  const draft = JSON.parse(JSON.stringify(parse(text) ?? {}));
  return rewriteFlow(text, 'yaml', change(draft) ?? draft);
}

test('a changed value changes its own line and no other', () => {
  expect(edited(SHOP, (flow) => void Object.assign(flow.nodes.best, { n: 5 }))).toBe(SHOP.replace('n: 3', 'n: 5'));
  expect(edited(SHOP, (flow) => void Object.assign(flow.nodes.sales.window, { size: '2h' }))).toBe(
    SHOP.replace('1h', '2h'),
  );
});

test('a renamed node keeps its place and comments, and its readers follow', () => {
  expect(edited(SHOP, (flow) => renameNode(flow, 'orders', 'till'))).toBe(
    SHOP.replace('  orders:\n', '  till:\n').replace('from: orders', 'from: till'),
  );
});

test('removing a list item keeps the comments of the others', () => {
  expect(edited(SHOP, (flow) => void flow.nodes.best.orderBy.shift())).toBe(
    SHOP.replace('      - desc: total # most first\n', ''),
  );
});

test('a removed node takes only its own lines and the links to it', () => {
  const text = edited(SHOP, (flow) => removeNode(flow, 'sales'));
  expect(text).toContain('# phones are slow');
  expect(text).toContain('    type: topN\n    n: 3 # a podium\n');
  expect(text).not.toContain('sales:');
});

test('a new flow is written in blocks, with short settings on one line', () => {
  const text = edited('', () => {
    const source = withNode({ name: 'shop' }, 'orders', { type: 'source', time: { field: 'ts' } });
    return connect(withNode(source, 'top', { type: 'topN', n: 3 }), 'top', 0, 'orders');
  });
  expect(text).toBe(
    'name: shop\nnodes:\n  orders:\n    type: source\n    time: { field: ts }\n  top:\n    type: topN\n    from: orders\n    n: 3\n',
  );
});

test('a file of only comments keeps them', () => {
  expect(edited('# To do.\n', () => ({ name: 'a' }))).toMatch(/^# To do\.\n+name: a\n$/);
});

test('line ends and indentation stay as they were', () => {
  const text = 'nodes:\r\n    a:\r\n        type: sort\r\n';
  expect(edited(text, (flow) => withNode(flow, 'b', { type: 'sort' }))).toBe(`${text}    b:\r\n        type: sort\r\n`);
});

test('an edit to an anchored value leaves its other users as they were, and other anchors stay', () => {
  const text = 'nodes:\n  a:\n    window: &w { size: 1h }\n    by: &k [x]\n  b:\n    window: *w # same\n    by: *k\n';
  const result = edited(text, (flow) => void Object.assign(flow.nodes.a.window, { size: '2h' }));
  expect(parse(result).nodes).toEqual({
    a: { window: { size: '2h' }, by: ['x'] },
    b: { window: { size: '1h' }, by: ['x'] },
  });
  expect(result).toContain('by: *k');
  expect(result).toContain('# same');
  expect(parse(edited(text, (flow) => removeNode(flow, 'a'))).nodes).toEqual({ b: parse(text).nodes.b });
});

test('merged settings stay merged until one of them is removed', () => {
  const text = 'nodes:\n  a: &base\n    type: topN\n    n: 3\n  b:\n    <<: *base\n    from: a\n';
  expect(edited(text, (flow) => void Object.assign(flow.nodes.b, { n: 4 }))).toMatch(/<<: \*base\n.*n: 4\n/s);
  expect(parse(edited(text, (flow) => void delete flow.nodes.b.n)).nodes.b).toEqual({ type: 'topN', from: 'a' });
  expect(parse(edited(text, (flow) => void Object.assign(flow.nodes.a, { n: 4 }))).nodes.b.n).toBe(3);
});

test('an integer past 2^53 keeps its digits when something else is edited', () => {
  const text = 'name: a\nset: { id: 12345678901234567891 }\n';
  expect(edited(text, (flow) => ({ ...flow, name: 'b' }))).toBe(text.replace(': a', ': b'));
});

test('quotes stay where they were a choice, and go where they were a need', () => {
  expect(edited('a: "x"\nb: ""\n', () => ({ a: 'y', b: 'z' }))).toBe('a: "y"\nb: z\n');
});

test('a JSON flow stays JSON', () => {
  expect(rewriteFlow('{\n\t"name": "a"\n}\n', 'json', { name: 'b' })).toBe('{\n\t"name": "b"\n}\n');
});

test('whatever is typed is read back as typed', () => {
  const awkward = fc.oneof(
    fc.string({ unit: fc.constantFrom(...'a :#-"\'\n{}[],&*!|>%@1') }),
    fc.constantFrom('null', 'true', '007', '1e3', '~', '', '__proto__'),
  );
  const value = fc.oneof(awkward, fc.integer(), fc.array(awkward), fc.dictionary(awkward, awkward));
  const step = fc.tuple(
    fc.constantFrom('orders', 'sales', 'best', 'extra'),
    fc.constantFrom('from', 'window', 'n'),
    value,
  );
  fc.assert(
    fc.property(fc.array(step, { maxLength: 4 }), (steps) => {
      let text = SHOP;
      for (const [node, setting, typed] of steps) {
        const flow = parse(text);
        const wanted = JSON.parse(JSON.stringify(withNode(flow, node, { ...flow.nodes[node], [setting]: typed })));
        text = rewriteFlow(text, 'yaml', wanted);
        expect(parse(text)).toEqual(wanted);
      }
      expect(text).toContain('# Straight from the till.');
    }),
    { seed: 7, numRuns: 80 },
  );
});
