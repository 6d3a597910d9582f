import { buildSync } from 'esbuild';
import { expect, test } from 'vitest';
import { packagePath } from '../../lib/core/package-root.ts';
import { compileFlow } from '../../lib/flow/compile.ts';
import { programOf } from '../../lib/flow/program.ts';
import { defineProcess, eventType, flow } from '../../lib/index.ts';

const window = { type: 'tumbling', size: '1h' } as const;
const code = defineProcess({ onEvent() {} });
const start = flow('shop', { version: 2 }).source('orders', { event: eventType(), time: 'ingestion' });

test('the builder gives the plan of the same flow as a file', () => {
  const built = start
    .dedupe('once', { from: 'orders', by: ['id'], within: '1m' })
    .filter('paid', { from: 'once', where: 'price > 0', remove: ['note'] })
    .transform('valued', { from: 'paid', set: { value: 'price * 2' } })
    .aggregate('sales', { from: 'valued', window, groupBy: ['sku'], aggregates: { total: { sum: 'value' } } })
    .topN('best', { from: 'sales', n: 3, orderBy: [{ desc: 'total' }], output: true })
    .join('both', { from: ['best', 'sales'], on: { sku: 'sku' }, kind: 'left' })
    .sort('sorted', { from: 'both' })
    .process('own', { from: 'sorted', module: './own.ts', code });
  const plan = compileFlow({
    name: 'shop',
    version: 2,
    nodes: {
      orders: { type: 'source', time: 'ingestion' },
      once: { type: 'dedupe', from: 'orders', by: ['id'], within: '1m' },
      paid: { type: 'filter', from: 'once', where: 'price > 0', remove: ['note'] },
      valued: { type: 'transform', from: 'paid', set: { value: 'price * 2' } },
      sales: { type: 'aggregate', from: 'valued', window, groupBy: ['sku'], aggregates: { total: { sum: 'value' } } },
      best: { type: 'topN', from: 'sales', n: 3, orderBy: [{ desc: 'total' }], output: true },
      both: { type: 'join', from: ['best', 'sales'], on: { sku: 'sku' }, kind: 'left' },
      sorted: { type: 'sort', from: 'both' },
      own: { type: 'process', from: 'sorted', module: './own.ts' },
    },
  });
  expect(programOf(built)).toEqual({ plan, processes: { own: code } });
});

test('adding a node leaves the earlier flow as it was', () => {
  start.sort('sorted', { from: 'orders' });
  expect(Object.keys(start.definition.nodes)).toEqual(['orders']);
});

test('a program needs the code of each process node', () => {
  const { definition } = start.process('own', { from: 'orders', module: './own.ts' });
  expect(() => programOf(definition)).toThrow('node "own", module: its code was not given');
  expect(programOf(definition, { own: code }).processes).toEqual({ own: code });
});

test.each([
  ['lib/index.ts', ['big.js']],
  ['lib/flow/expression/evaluate.ts', ['big.js']],
  ['lib/flow/changes.ts', []],
  ['lib/flow/time-format.ts', []],
  ['lib/flow/compile.ts', ['big.js', 'fastest-levenshtein', 'jsep', 'node:crypto', 'zod/mini']],
])('%s imports only %j', (entry, packages) => {
  const options = { bundle: true, write: false, metafile: true, packages: 'external', platform: 'node' } as const;
  const { metafile } = buildSync({ entryPoints: [packagePath(entry)], ...options });
  const imports = Object.values(metafile.outputs).flatMap((output) => output.imports.map(({ path }) => path));
  expect([...new Set(imports)].sort()).toEqual(packages);
});
