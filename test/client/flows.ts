/** Sums `v` by `k` over ten seconds. Shards are soon idle, so that no test waits for a silent one. */
export function totalsFlow({ source = {}, totals = {}, ...top }: Record<string, unknown> = {}) {
  return {
    name: 'test',
    ...top,
    nodes: {
      events: {
        type: 'source',
        time: { field: 'ts', outOfOrderness: '0s' },
        idle: { after: '1s' },
        ...(source as object),
      },
      totals: {
        type: 'aggregate',
        from: 'events',
        window: { type: 'tumbling', size: '10s' },
        groupBy: ['k'],
        aggregates: { total: { sum: 'v' } },
        ...(totals as object),
      },
    },
  };
}

export const CSV_SOURCE = { format: 'csv', fields: { ts: 'time', k: 'string', v: 'number' } };
