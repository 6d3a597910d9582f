import { inspectFlow } from '../../lib/flow/compile.ts';
import { formatProblems } from '../../lib/flow/problems.ts';

export const source = (settings = {}) => ({ type: 'source', time: { field: 'ts', outOfOrderness: '5s' }, ...settings });

export const hourly = { type: 'tumbling', size: '1h' };

export const sales = (settings = {}) => ({
  type: 'aggregate',
  from: 'orders',
  window: hourly,
  groupBy: ['product'],
  aggregates: { total: { sum: 'price' } },
  ...settings,
});

/** A flow with the source `orders`, unless `nodes` replaces it. */
export const shop = (nodes = {}) => ({ name: 'shop', nodes: { orders: source(), ...nodes } });

export const problemsOf = (definition: unknown) => inspectFlow(definition).problems;

export const reportOf = (definition: unknown) => formatProblems(problemsOf(definition));
