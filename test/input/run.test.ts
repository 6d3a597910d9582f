import { PassThrough } from 'node:stream';
import { describe, expect, test, vi } from 'vitest';
import { chunked, runOn, startRun, TIME, totals, WORDS, wordFlow } from './support.ts';

const until = (check) => vi.waitFor(check, { timeout: 20_000, interval: 5 });
const LATE_CSV = '1000,a,1\n11000,b,1\n2000,a,2\n40000,c,1\n3000,a,4\n';

function twoSources(idle = {}) {
  const source = { type: 'source', time: TIME, ...WORDS, idle };
  const pairs = { type: 'join', from: ['a', 'b'], window: { type: 'tumbling', size: '10s' }, on: { word: 'word' } };
  return { name: 'two', nodes: { a: source, b: source, pairs } };
}

describe('files', () => {
  test('nothing is late in a complete file', async () => {
    const { rows, late } = await runOn(wordFlow(WORDS), LATE_CSV, { size: 9 });
    expect([totals(rows), late]).toEqual([{ a: 7, b: 1, c: 1 }, []]);
  });

  test.each([1, Infinity])('a replay in chunks of %d gives each row once, as last revised', async (size) => {
    const { rows, late } = await runOn(wordFlow(WORDS, { allowedLateness: '5s' }), LATE_CSV, { size, mode: 'replay' });
    expect(rows.map(Object.values)).toEqual([
      ['a', 3],
      ['b', 1],
      ['c', 1],
    ]);
    expect(late).toMatchObject([{ event: { ts: '3000' }, reason: expect.stringMatching(/^in, line 5: /) }]);
  });

  test('a replay gives a row as soon as it can no longer be revised', async () => {
    const stream = new PassThrough();
    const run = startRun(
      wordFlow(WORDS, { allowedLateness: '5s' }),
      [{ source: 'events', name: 'in', stream }],
      'replay',
    );
    stream.write('1000,a,1\n11000,b,1\n21000,c,1\n');
    await until(() => expect(run.seen.rows).toEqual([{ word: 'a', total: 1 }]));
    stream.end();
    expect((await run.done).rows).toHaveLength(3);
  });

  test('in a replay the slower source holds the watermark', async () => {
    const lines = Array.from({ length: 50 }, (_, i) => `${i * 10_000},w,1\n`).join('');
    const inputs = [
      { source: 'a', name: 'a', stream: chunked(lines) },
      { source: 'b', name: 'b', stream: chunked(lines, 20) },
    ];
    const { rows, late } = await startRun(twoSources(), inputs, 'replay').done;
    expect([rows.length, late]).toEqual([50, []]);
  });

  test("a source's files are read in turn, and must be laid out alike", async () => {
    const run = (...files) =>
      startRun(
        wordFlow(WORDS),
        files.map((text, i) => ({ source: 'events', name: `f${i}`, stream: chunked(text) })),
      ).done;
    const { rows, rejected } = await run('ts,word,count\n1,a,1', 'ts,word,count\n2,a,2\nx,a,1');
    expect([totals(rows), rejected[0].reason]).toEqual([{ a: 3 }, expect.stringMatching(/^f1, line 3: /)]);
    await expect(run('ts,word,count\n1,a,1', 'count,word,ts\n1,a,1')).rejects.toThrow('f1 has other columns');
  });
});

describe('a field that no event has', () => {
  const run = (field) => runOn(wordFlow(), JSON.stringify({ ts: 1, word: 'a', [field]: 1 }));

  test.each(['Count', 'counts', 'cuont'])('stops the run if they have %s', async (field) => {
    await expect(run(field)).rejects.toThrow(`has the field "count", but they have "${field}"`);
  });

  test.each(['amount', 'count2', 'n'])('is a warning if they have %s', async (field) => {
    const { rows, warnings } = await run(field);
    expect([totals(rows), warnings]).toEqual([{ a: null }, [expect.stringContaining('"count"')]]);
  });

  test('is not one that only a later event has', async () => {
    const { warnings } = await runOn(wordFlow(), '{"ts":1,"word":"a","Count":1}\n{"ts":1,"count":1}', { size: 9 });
    expect(warnings).toEqual([]);
  });
});

describe('live input', () => {
  function live(definition, sources = ['events']) {
    const clock = { now: 1e6 };
    const streams = sources.map(() => new PassThrough());
    const inputs = sources.map((source, i) => ({ source, name: source, stream: streams[i] }));
    const run = startRun(definition, inputs, 'live', () => clock.now);
    const tick = async () => {
      const { steps } = run.seen;
      await until(() => expect(run.seen.steps).toBeGreaterThan(steps));
    };
    return { ...run, clock, streams, tick };
  }

  test.each([
    [WORDS, ['1000,a,1\n', '10000,b,1\n']],
    [WORDS, ['ts,word,count\n1000,a,1\n', '10000,b,1\r\n']],
    [{}, ['{"ts":1000,"word":"a","count":1}\n', '{"ts":10000,"word":"b","count":1}\n']],
  ])('each line is handled as it comes, and the end closes the rest: %o', async (source, lines) => {
    const { seen, streams, tick, done } = live(wordFlow(source));
    for (const line of lines) {
      streams[0].write(line);
      await tick();
    }
    expect(totals(seen.rows)).toEqual({ a: 1 });
    streams[0].end();
    expect(totals((await done).rows)).toEqual({ a: 1, b: 1 });
  });

  test.each([
    [{ idle: { after: '30s', advance: true } }, 30_000],
    [{ time: 'processing' }, 11_000],
  ])('the clock closes windows under %o', async (source, wait) => {
    const { seen, streams, clock, tick, done } = live(wordFlow({ ...WORDS, ...source }));
    streams[0].write(`${clock.now},a,1\n`);
    await tick();
    expect(seen.rows).toEqual([]);
    clock.now += wait;
    await until(() => expect(totals(seen.rows)).toEqual({ a: 1 }));
    streams[0].end();
    await done;
  });

  test('a slow source holds the watermark until it is idle', async () => {
    const { seen, streams, clock, tick, done } = live(twoSources({ after: '30s' }), ['a', 'b']);
    streams[1].write('1000,w,1\n');
    streams[0].write('1000,w,1\n');
    await until(() => expect(seen.steps).toBe(2));
    clock.now += 20_000;
    streams[0].write('50000,w,1\n');
    await tick();
    expect(seen.rows).toEqual([]);
    clock.now += 20_000;
    await until(() => expect(seen.rows).toHaveLength(1));
    for (const stream of streams) stream.end();
    await done;
  });

  test('a revised row is given again, and only a row with no successor counts as withdrawn', async () => {
    const revised = await runOn(wordFlow(WORDS, { allowedLateness: '5s' }), LATE_CSV, { mode: 'live' });
    expect(revised.rows.filter(({ word }) => word === 'a').map(({ total }) => total)).toEqual([1, 3]);
    expect(revised.withdrawn).toEqual([]);
    const sessions = wordFlow(WORDS);
    sessions.nodes.totals.window = { type: 'session', gap: '5s', allowedLateness: '1m' };
    const merged = await runOn(sessions, '1000,a,1\n20000,b,1\n4000,a,2\n', { mode: 'live' });
    expect(merged.withdrawn).toEqual([{ word: 'a', total: 1 }]);
  });

  test('a likely typo is named at the first event', async () => {
    const { seen, streams, done } = live(wordFlow());
    streams[0].write('{"ts":1,"word":"a","Count":1}\n');
    await until(() => expect(seen.warnings).toEqual([expect.stringContaining('"Count"')]));
    streams[0].end();
    await expect(done).rejects.toThrow('"Count"');
  });

  test('a failing stream fails the run', async () => {
    const { streams, tick, done } = live(wordFlow(WORDS));
    streams[0].write('1,a,1\n');
    await tick();
    streams[0].destroy(new Error('reset'));
    await expect(done).rejects.toThrow('reset');
  });
});
