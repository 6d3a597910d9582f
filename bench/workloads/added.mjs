// Other shapes of input and the other nodes. `share` cuts the number of events where lines or output are large.

import { BASE } from './base.mjs';
import * as lines from './events.mjs';
import {
  aggregate,
  source,
  totals,
  totalsSql,
  tumble,
  tumbling,
  WINDOW,
  WINDOW_FIELDS,
  windowFields,
  withTime,
} from './pieces.mjs';

const TEN_SECONDS = tumble("'10' SECOND");
const events = source('ts');
const instant = (localTime) => `CAST(${localTime} AS TIMESTAMP_LTZ(3))`;
const adverts = (kind) => ({ type: 'filter', from: 'events', where: `kind == "${kind}"`, remove: ['kind'] });
const advertRow = (side) =>
  `CAST(ROW(${side}.id, ${side}.ts, ${side}.campaign) AS ROW<id BIGINT, ts BIGINT, campaign BIGINT>)`;

export const ADDED = {
  spaces: { ...BASE.tumbling, line: lines.spacedBid },
  'field-order': { ...BASE.tumbling, line: lines.shuffledBid },
  'optional-fields': { ...BASE.tumbling, line: lines.sparseBid },
  escapes: {
    line: lines.escapedBid,
    columns: withTime('title STRING, price BIGINT'),
    nodes: { events, totals: totals(tumbling('10s'), 'title') },
    sql: totalsSql(TEN_SECONDS, 'title'),
  },
  floats: {
    line: lines.floatBid,
    columns: withTime('auction BIGINT, price DOUBLE'),
    nodes: {
      events,
      prices: aggregate(tumbling('10s'), ['auction'], { average: { avg: 'price' }, lowest: { min: 'price' } }),
    },
    sql: `SELECT auction, AVG(price) average, MIN(price) lowest, ${WINDOW_FIELDS} FROM ${TEN_SECONDS} GROUP BY auction, ${WINDOW}`,
  },
  'large-events': { ...BASE.tumbling, line: lines.largeBid, share: 0.4 },
  csv: {
    ...BASE.tumbling,
    line: lines.csvBid,
    format: 'csv',
    columns: `id BIGINT, ts BIGINT, auction BIGINT, bidder BIGINT, price BIGINT, channel STRING, url STRING,
      t AS TO_TIMESTAMP_LTZ(ts, 3)`,
    nodes: {
      ...BASE.tumbling.nodes,
      events: {
        ...events,
        format: 'csv',
        fields: {
          id: 'number',
          ts: 'time',
          auction: 'number',
          bidder: 'number',
          price: 'number',
          channel: 'string',
          url: 'string',
        },
      },
    },
  },
  'time-zone': {
    ...BASE.tumbling,
    line: lines.slowBid,
    config: { 'table.local-time-zone': 'Europe/Berlin' },
    nodes: { events, totals: totals({ ...tumbling('1d'), timeZone: 'Europe/Berlin' }) },
    sql: totalsSql(tumble("'1' DAY"), 'auction', windowFields(instant('window_start'), instant('window_end'))),
  },
  cumulative: {
    ...BASE.tumbling,
    nodes: { events, totals: totals({ type: 'cumulative', size: '1m', every: '10s' }) },
    sql: totalsSql("CUMULATE(TABLE e, DESCRIPTOR(t), INTERVAL '10' SECOND, INTERVAL '1' MINUTE)"),
  },
  join: {
    line: lines.advert,
    streamingOnly: true,
    columns: withTime('id BIGINT, kind STRING, campaign BIGINT'),
    nodes: {
      events,
      shown: adverts('view'),
      clicked: adverts('click'),
      pairs: { type: 'join', from: ['shown', 'clicked'], window: tumbling('10s'), on: { id: 'id' }, kind: 'inner' },
    },
    sql: `SELECT ${advertRow('a')} shown, ${advertRow('b')} clicked, ${windowFields('a.window_start', 'a.window_end')}
      FROM (SELECT * FROM ${TEN_SECONDS} WHERE kind = 'view') a JOIN (SELECT * FROM ${TEN_SECONDS} WHERE kind = 'click') b
      ON a.id = b.id AND a.window_start = b.window_start AND a.window_end = b.window_end`,
  },
  dedupe: {
    line: lines.resentBid,
    streamingOnly: true,
    columns: `${withTime('id BIGINT, auction BIGINT, price BIGINT')}, arrival AS PROCTIME()`,
    nodes: {
      events,
      once: { type: 'dedupe', from: 'events', by: ['id'], within: '10s' },
      totals: totals(tumbling('10s'), 'auction', 'once'),
    },
    views: [
      `CREATE TEMPORARY VIEW once AS SELECT auction, price, t
        FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY id ORDER BY arrival) nth FROM e) WHERE nth = 1`,
    ],
    sql: totalsSql(tumble("'10' SECOND", 'once')),
  },
  sort: {
    line: lines.bid,
    share: 0.4,
    ordered: true,
    columns: withTime('id BIGINT, auction BIGINT, bidder BIGINT, price BIGINT, channel STRING, url STRING'),
    nodes: { events, inOrder: { type: 'sort', from: 'events' } },
    sql: 'SELECT id, ts, auction, bidder, price, channel, url FROM e ORDER BY t',
  },
};
