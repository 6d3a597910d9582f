import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { defineProcess } from '../../lib/core/process.ts';
import { flow } from '../../lib/flow/builder.ts';
import { programOf } from '../../lib/flow/program.ts';
import { testFlow } from '../../lib/local/testing.ts';
import { TIME, totals, WORDS, wordFlow } from './support.ts';

const event = (ts, word = 'a', count = 1) => ({ ts, word, count });

test('events move the watermark, stragglers revise rows or are late, and bad events are rejected', () => {
  const run = testFlow(wordFlow({}, { allowedLateness: '5s' })).push([event(1000), event(10_000, 'b')]);
  expect([run.watermark, totals(run.rows())]).toEqual([10_000, { a: 1 }]);
  expect(run.push(event(2000)).results()).toEqual([{ row: { word: 'a', total: 2 }, firedBy: 'late' }]);
  run.advanceWatermark('1970-01-01T00:00:20Z').push([event(3000), '{']);
  expect(totals(run.rows('totals'))).toEqual({ a: 2, b: 1 });
  expect(run.late()).toMatchObject([{ event: event(3000) }]);
  expect(run.rejected()).toMatchObject([{ event: '{', node: 'events' }]);
});

test('a manual watermark waits to be moved', () => {
  const run = testFlow(wordFlow(), { watermark: 'manual' }).push([event(50_000, 'b'), event(1000)]);
  expect(run.rows()).toEqual([]);
  expect(totals(run.advanceWatermark(10_000).rows())).toEqual({ a: 1 });
  expect(totals(run.end().rows())).toEqual({ a: 1, b: 1 });
});

test('an idle row is provisional, and the window stays open', () => {
  const run = testFlow(wordFlow()).push(event(new Date('2026-01-05T10:00:00Z')));
  expect(run.advanceClock('29s').results()).toEqual([]);
  expect(run.advanceClock('1s').results()).toEqual([{ row: { word: 'a', total: 1 }, firedBy: 'idle' }]);
  expect(run.rows()).toEqual([]);
  run.push(event('2026-01-05T10:00:01Z')).end();
  expect(run.results()).toEqual([{ row: { word: 'a', total: 2 }, firedBy: 'watermark' }]);
});

test('early rows come at their interval', () => {
  const run = testFlow(wordFlow({}, { early: '2s' })).push(event(1000));
  expect(run.advanceClock(1999).results()).toEqual([]);
  expect(run.advanceClock(1).results()).toEqual([{ row: { word: 'a', total: 1 }, firedBy: 'early' }]);
});

test('the clock dates events under processing time, and caps the watermark under event time', () => {
  const run = testFlow(wordFlow({ time: 'processing' }), { now: 5000 }).push(event(0));
  expect(totals(run.advanceClock('6s').rows())).toEqual({ a: 1 });
  expect(testFlow(wordFlow(), { now: 5000 }).push(event(60_000)).watermark).toBe(5000);
});

test("a builder's process code runs, and its timers fire by the clock", () => {
  const code = defineProcess({
    onEvent: (_, context) => context.setTimer(context.time + 300_000),
    onTimer: (context) => context.emit(context.key),
  });
  const silent = flow('silent')
    .source('beats', { time: TIME, idle: { advance: true } })
    .process('alerts', { from: 'beats', groupBy: ['word'], module: './silent.ts', code });
  const run = testFlow(silent).push(event(1_767_607_200_000));
  expect(run.advanceClock('4m').rows()).toEqual([]);
  expect(run.advanceClock('2m').rows()).toEqual([{ word: 'a' }]);
});

test('with two sources each push names one, and the slower holds the watermark', () => {
  const joined = flow('two')
    .source('a', { time: TIME })
    .source('b', { time: TIME })
    .join('pairs', { from: ['a', 'b'], window: { type: 'tumbling', size: '10s' }, on: { word: 'word' } });
  const run = testFlow(joined).push('a', [event(1.7e12), event(1.7e12 + 3_600_000), event(1.7e12 + 7_200_000)]);
  expect(run.push('b', event(1.7e12)).rows()).toEqual([]);
  expect(run.push('b', event(1.7e12 + 10_000)).rows()).toHaveLength(1);
  expect(() => run.push(event(1))).toThrow('Name one of: a, b');
  expect(() => run.rows('a')).toThrow('no output "a"');
});

test('a CSV source takes objects, text and packed bytes', () => {
  const run = testFlow(programOf(wordFlow(WORDS))).push([event(1, 'a,b'), '2,c,1\n3,c,1', gzipSync('4,c,1')]);
  expect(totals(run.end().rows())).toEqual({ 'a,b': 1, c: 3 });
  expect(() => run.push({ ts: 1, Word: 'a' })).toThrow('"Word"');
});

test('a flow can be given by its path', () => {
  const run = testFlow(new URL('../conformance/cases/csv-word-count/flow.yaml', import.meta.url));
  expect(totals(run.push('1000,spark,3').end().rows())).toEqual({ spark: 3 });
});

test('changing a provisional row does not change the flow', () => {
  const events = { type: 'source', time: { field: 'ts', outOfOrderness: '1m' }, fields: { count: 'number' } };
  const run = testFlow({ name: 'sorted', nodes: { events, inOrder: { type: 'sort', from: 'events' } } });
  run.push(event(1000)).advanceClock('1m').results()[0].row.count = 99;
  expect(run.end().rows()).toEqual([event(1000)]);
});
