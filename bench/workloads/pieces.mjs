// Pieces of flows, and of Flink SQL that gives rows in the same shape. Flink's input table is `e`, its time `t`.
export const source = (field) => ({ type: 'source', time: { field, outOfOrderness: '5s' } });
export const tumbling = (size) => ({ type: 'tumbling', size });
export const aggregate = (window, groupBy, aggregates, from = 'events') => ({
  type: 'aggregate',
  from,
  window,
  groupBy,
  aggregates,
});

export const WINDOW = 'window_start, window_end';
export const windowFields = (start, end) =>
  `${start} windowStart, ${end} windowEnd, ${end} - INTERVAL '0.001' SECOND(1,3) windowTime`;
export const WINDOW_FIELDS = windowFields('window_start', 'window_end');
export const withTime = (columns) => `${columns}, ts BIGINT, t AS TO_TIMESTAMP_LTZ(ts, 3)`;
export const tumble = (size, table = 'e') => `TUMBLE(TABLE ${table}, DESCRIPTOR(t), INTERVAL ${size})`;
export const ranked = (from, { by = WINDOW, order, n }) =>
  `(SELECT * FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY ${by} ORDER BY ${order}) topN FROM ${from}) WHERE topN <= ${n})`;

export const totals = (window, key = 'auction', from = 'events') =>
  aggregate(window, [key], { bids: { count: '*' }, total: { sum: 'price' }, highest: { max: 'price' } }, from);
export const totalsSql = (from, key = 'auction', fields = WINDOW_FIELDS) =>
  `SELECT ${key}, COUNT(*) bids, SUM(price) total, MAX(price) highest, ${fields} FROM ${from} GROUP BY ${key}, ${WINDOW}`;
