export function flowDefinition({ size = '1m', source = {}, ...top } = {}) {
  const nodes = {
    orders: { type: 'source', time: { field: 'ts', outOfOrderness: '5s' }, ...source },
    sales: { type: 'aggregate', from: 'orders', window: { type: 'tumbling', size }, aggregates: { n: { sum: 'n' } } },
  };
  return { name: 'shop', nodes, ...top };
}
