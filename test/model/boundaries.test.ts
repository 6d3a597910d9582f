import { describe, expect, test } from 'vitest';
import { toJson } from '../../lib/core/json.ts';
import { LATEST_TIME } from '../../lib/core/time.ts';
import { Harness, inputOf } from './harness.ts';
import { programOfNodes } from './program.ts';

/** Events are times or rows. `{ watermark }` moves the watermark, and the engine restarts from a snapshot there. */
function play(nodes, ...steps) {
  const events = { type: 'source', time: { field: 'ts', outOfOrderness: '0s' }, idle: { advance: false } };
  const harness = new Harness(programOfNodes({ events, ...nodes }));
  let watermark = -Infinity;
  steps.forEach((step, id) => {
    if (step.watermark === undefined) {
      const line = toJson({ id, ...(typeof step === 'object' ? step : { ts: step }) });
      harness.take(harness.engine.feed('events', inputOf([{ line, arrival: LATEST_TIME, lane: 'test', number: id }])));
    } else {
      harness.take(harness.engine.advance(step.watermark));
      watermark = Math.max(watermark, harness.engine.progress('events').watermark);
      harness.restart();
    }
  });
  const rows = harness.rows('out');
  return {
    rows,
    ids: rows.map(({ id }) => id),
    counts: rows.map((row) => `${Date.parse(row.windowStart)}..${Date.parse(row.windowEnd)}: ${row.n}`),
    spans: rows.map((row) => `${row.windowStart?.slice(0, 16)} ${row.windowEnd?.slice(0, 16)}`),
    late: harness.kept.filter(({ kind }) => kind === 'late').map(({ time }) => time),
    rejected: harness.keptLines('rejected'),
    watermark,
  };
}

const to = (watermark) => ({ watermark });
const END = to(Infinity);
const count = (window, from = 'events') => ({ type: 'aggregate', from, window, aggregates: { n: { count: '*' } } });
const counted = (window, ...steps) => play({ out: count(window) }, ...steps);

describe('aligned windows', () => {
  const tumbling = { type: 'tumbling', size: '10ms' };
  const rolling = { type: 'rolling', size: '10ms', every: '4ms' };

  test('an event at a window end belongs to the next window', () => {
    expect(counted(tumbling, 9, 10, END).counts).toEqual(['0..10: 1', '10..20: 1']);
  });

  test('a time before 1970 rounds down', () => {
    expect(counted(tumbling, -1, -10, -11, END).counts).toEqual(['-20..-10: 1', '-10..0: 2']);
  });

  test('a window closes when the watermark reaches its end, and no sooner', () => {
    expect(counted(tumbling, 1, to(9)).counts).toEqual([]);
    expect(counted(tumbling, 1, to(9), 2, to(10), 3)).toMatchObject({ counts: ['0..10: 2'], late: [3] });
  });

  test('a window is revisable until the watermark reaches its end plus the lateness', () => {
    const result = counted({ ...tumbling, allowedLateness: '5ms' }, 1, to(14), 2, to(15), 3, END);
    expect(result).toMatchObject({ counts: ['0..10: 2'], late: [3] });
  });

  test('an event that missed one rolling window counts in the others, and is late', () => {
    expect(counted(rolling, to(10), 9, END)).toMatchObject({ counts: ['4..14: 1', '8..18: 1'], late: [9] });
  });

  test('a cumulative window starts afresh at its size', () => {
    const { counts } = counted({ type: 'cumulative', size: '6ms', every: '2ms' }, 3, 5, 10, END);
    expect(counts).toEqual(['0..4: 1', '0..6: 2', '6..12: 1']);
  });
});

describe('calendars', () => {
  const spans = (size, timeZone, ...times) =>
    counted({ type: 'tumbling', size, ...(timeZone && { timeZone }) }, ...times, END).spans;

  test('a local day can have 23 or 25 hours', () => {
    expect(spans('1d', 'America/New_York', '2026-03-08T12:00:00Z', '2026-11-01T12:00:00Z')).toEqual([
      '2026-03-08T05:00 2026-03-09T04:00',
      '2026-11-01T04:00 2026-11-02T05:00',
    ]);
  });

  test('a day whose midnight is skipped starts when the clocks jump', () => {
    expect(spans('1d', 'America/Santiago', '2026-09-06T12:00:00Z')).toEqual(['2026-09-06T04:00 2026-09-07T03:00']);
  });

  test('a repeated hour is two windows', () => {
    expect(spans('1h', 'Europe/London', '2026-10-25T00:30:00Z', '2026-10-25T01:30:00Z')).toEqual([
      '2026-10-25T00:00 2026-10-25T01:00',
      '2026-10-25T01:00 2026-10-25T02:00',
    ]);
  });

  test('a week starts on Monday, and February can have 29 days', () => {
    expect(spans('1w', undefined, '2026-01-04T23:59:59Z')).toEqual(['2025-12-29T00:00 2026-01-05T00:00']);
    expect(spans('1mo', undefined, '2024-02-29T23:59:59Z')).toEqual(['2024-02-01T00:00 2024-03-01T00:00']);
  });
});

describe('sessions', () => {
  const session = { type: 'session', gap: '5ms' };

  test('events one gap apart share a session, and one more millisecond parts them', () => {
    expect(counted(session, 0, 5, 11, END).counts).toEqual(['0..10: 2', '11..16: 1']);
  });

  test('a session closes only when the watermark passes its end', () => {
    expect(counted(session, 0, to(5)).counts).toEqual([]);
    expect(counted(session, 0, to(6)).counts).toEqual(['0..5: 1']);
  });

  test('a straggler that bridges two closed sessions withdraws both', () => {
    expect(counted({ ...session, allowedLateness: '20ms' }, 0, 10, to(16), 5, to(16)).counts).toEqual(['0..15: 3']);
  });

  test('a straggler at the end of an expired session is late, and one just after it is not', () => {
    expect(counted(session, 0, to(6), 5, 6, END)).toMatchObject({ counts: ['0..5: 1', '6..11: 1'], late: [5] });
  });

  test('stragglers cannot stretch a session back over one that expired long ago', () => {
    expect(counted(session, 0, to(26), 21, 16, 11, 6, 3, END)).toMatchObject({
      counts: ['0..5: 1', '6..26: 4'],
      late: [3],
    });
  });

  test('a window waits for a session that ends with it', () => {
    const nodes = { visits: count(session), out: count({ type: 'tumbling', size: '10ms' }, 'visits') };
    expect(play(nodes, 5, to(10)).counts).toEqual([]);
    expect(play(nodes, 5, to(10), to(11))).toMatchObject({ counts: ['0..10: 1'], late: [] });
  });
});

describe('nodes', () => {
  const window = { type: 'tumbling', size: '10ms' };

  test('top-n ties go by event time, then arrival, and nulls come last', () => {
    const out = { type: 'topN', from: 'events', window, n: 4, orderBy: [{ desc: 'v' }] };
    expect(play({ out }, { ts: 0 }, { ts: 2, v: 1 }, { ts: 1, v: 1 }, { ts: 1, v: '1' }, END).ids).toEqual([
      2, 3, 1, 0,
    ]);
  });

  test('sort releases what is below the watermark, and an event below it is late', () => {
    const sort = (...steps) => play({ out: { type: 'sort', from: 'events' } }, ...steps);
    expect(sort(5, 4, to(5)).ids).toEqual([1]);
    expect(sort(5, to(5), 5, 4, END)).toMatchObject({ ids: [0, 2], late: [4] });
  });

  test('a timer fires after an event of the same time', () => {
    const out = { type: 'process', from: 'events', module: './numbering-5ms.ts' };
    expect(play({ out }, 0, 5, to(10)).ids).toEqual([0, 1]);
    expect(play({ out }, 0, 5, to(11)).ids).toEqual([0, 1, null]);
  });

  test('a repeat exactly `within` away is dropped, and does not extend it', () => {
    const out = { type: 'dedupe', from: 'events', by: ['k'], within: '5ms' };
    expect(play({ out }, ...[10, 15, 5, 16, 4].map((ts) => ({ ts, k: 'a' })), END).ids).toEqual([0, 3, 4]);
  });

  test('dedupe remembers an id for as long as a window behind it is open', () => {
    const once = { type: 'dedupe', from: 'events', by: ['k'], within: '1ms' };
    const event = { ts: 0, k: 'a' };
    expect(play({ once, out: count(window, 'once') }, event, to(9), event, END).counts).toEqual(['0..10: 1']);
  });

  test('a null join key matches nothing', () => {
    const [a, b] = ['a', 'b'].map((side) => ({ type: 'filter', from: 'events', where: `side == "${side}"` }));
    const out = { type: 'join', from: ['a', 'b'], on: { k: 'k' }, kind: 'left', window };
    const { rows } = play({ a, b, out }, { ts: 1, side: 'a', k: null }, { ts: 2, side: 'b', k: null }, END);
    expect(rows).toMatchObject([{ a: { id: 0 }, b: null }]);
  });

  test('a revision reaches a later node that allows no lateness itself', () => {
    const nodes = {
      counts: count({ ...window, allowedLateness: '50ms' }),
      out: count({ ...window, size: '20ms' }, 'counts'),
    };
    expect(play(nodes, 1, to(30), 11, to(30))).toMatchObject({ counts: ['0..20: 2'], late: [] });
  });

  test('a rejected event counts in no branch and does not move the watermark', () => {
    const sums = { type: 'aggregate', from: 'events', window, aggregates: { total: { sum: 'v' } } };
    const result = play({ sums, out: count(window) }, { ts: 1, v: 1 }, { ts: 8, v: 'text' }, END);
    expect(result).toMatchObject({ counts: ['0..10: 1'], rejected: ['{"id":1,"ts":8,"v":"text"}'], watermark: 1 });
  });
});
