// Each workload is one flow and the same query in Flink SQL, which is told only the columns it needs.
import { bid, click } from './events.mjs';
import {
  aggregate,
  ranked,
  source,
  totals,
  totalsSql,
  tumble,
  tumbling,
  WINDOW,
  WINDOW_FIELDS,
  withTime,
} from './pieces.mjs';

const bids = (columns) => ({ line: bid, columns: withTime(columns) });
const clicks = (columns) => ({ line: click, columns: `${columns}, happened TIMESTAMP_LTZ(3), t AS happened` });

export const BASE = {
  tumbling: {
    ...bids('auction BIGINT, price BIGINT'),
    nodes: { events: source('ts'), totals: totals(tumbling('10s')) },
    sql: totalsSql(tumble("'10' SECOND")),
  },
  'rolling-top': {
    ...bids('auction BIGINT'),
    nodes: {
      events: source('ts'),
      counts: aggregate({ type: 'rolling', size: '1m', every: '5s' }, ['auction'], { bids: { count: '*' } }),
      hottest: { type: 'topN', from: 'counts', n: 5, orderBy: [{ desc: 'bids' }, { asc: 'auction' }] },
    },
    sql: `SELECT auction, bids, topN, ${WINDOW_FIELDS} FROM ${ranked(
      `(SELECT auction, COUNT(*) bids, ${WINDOW}
      FROM HOP(TABLE e, DESCRIPTOR(t), INTERVAL '5' SECOND, INTERVAL '1' MINUTE) GROUP BY auction, ${WINDOW})`,
      { order: 'bids DESC, auction', n: 5 },
    )}`,
  },
  'top-events': {
    ...bids('id BIGINT, auction BIGINT, bidder BIGINT, price BIGINT, channel STRING, url STRING'),
    nodes: {
      events: source('ts'),
      best: {
        type: 'topN',
        from: 'events',
        window: tumbling('10s'),
        groupBy: ['channel'],
        n: 10,
        orderBy: [{ desc: 'price' }, { asc: 'id' }],
      },
    },
    sql: `SELECT id, ts, auction, bidder, price, channel, url, topN, ${WINDOW_FIELDS}
      FROM ${ranked(tumble("'10' SECOND"), { by: `${WINDOW}, channel`, order: 'price DESC, id', n: 10 })}`,
  },
  session: {
    ...bids('bidder BIGINT'),
    streamingOnly: true,
    nodes: {
      events: source('ts'),
      visits: aggregate({ type: 'session', gap: '5s' }, ['bidder'], { bids: { count: '*' } }),
    },
    sql: `SELECT bidder, COUNT(*) bids, ${WINDOW_FIELDS} FROM SESSION(TABLE e PARTITION BY bidder, DESCRIPTOR(t), INTERVAL '5' SECOND) GROUP BY bidder, ${WINDOW}`,
  },
  'nested-filter': {
    ...clicks('visitor ROW<country STRING>, page STRING, status INT, latency DOUBLE'),
    nodes: {
      events: source('happened'),
      served: { type: 'filter', from: 'events', where: 'status < 500' },
      pages: aggregate(
        tumbling('1m'),
        ['visitor.country', 'page'],
        { views: { count: '*' }, average: { avg: 'latency' } },
        'served',
      ),
    },
    sql: `SELECT visitor.country \`visitor.country\`, page, COUNT(*) \`views\`, AVG(latency) average, ${WINDOW_FIELDS}
      FROM ${tumble("'1' MINUTE")} WHERE status < 500 GROUP BY visitor.country, page, ${WINDOW}`,
  },
  distinct: {
    ...clicks('visitor ROW<id STRING, country STRING>'),
    nodes: {
      events: source('happened'),
      reach: aggregate(tumbling('1m'), ['visitor.country'], { visitors: { countDistinct: 'visitor.id' } }),
    },
    sql: `SELECT visitor.country \`visitor.country\`, COUNT(DISTINCT visitor.id) visitors, ${WINDOW_FIELDS} FROM ${tumble("'1' MINUTE")} GROUP BY visitor.country, ${WINDOW}`,
  },
};
