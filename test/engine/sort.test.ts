import { Writable } from 'node:stream';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { RowWriter } from '../../lib/cli/output/row-writer.ts';
import { decode, encode } from '../../lib/core/stored.ts';
import { inputOfText } from '../../lib/decode/input.ts';
import { Engine } from '../../lib/engine/engine.ts';
import { programOf } from '../../lib/flow/program.ts';

const sorting = (source = {}) =>
  programOf({
    name: 'sorting',
    nodes: {
      events: { type: 'source', time: { field: 't', outOfOrderness: '1s' }, ...source },
      inOrder: { type: 'sort', from: 'events' },
    },
  });

const itemsOf = (emissions) => [...emissions].flatMap((emission) => (emission.type === 'rows' ? emission.items : []));

async function printed(items) {
  const chunks = [];
  const write = (chunk, _, done) => {
    chunks.push(Buffer.from(chunk));
    done();
  };
  const writer = await RowWriter.open('jsonl', new Writable({ write }));
  await writer.writeEntries(items);
  await writer.flush();
  return Buffer.concat(chunks).toString();
}

const space = fc.constantFrom('', '', ' ', '\t ', '\r');
const note = fc.oneof(
  { weight: 40, arbitrary: fc.option(fc.string({ unit: 'binary' }), { nil: undefined }) },
  { weight: 1, arbitrary: fc.constant('\x7f😀'.repeat(8000)) },
);
const t = fc.oneof({ weight: 5, arbitrary: fc.integer({ min: -40, max: 140 }) }, fc.nat(5_000_000));
const event = fc.record({ t, note, before: space, after: space });
const piece = fc.record({
  events: fc.array(event, { minLength: 1, maxLength: 400, size: 'max' }),
  lane: fc.constantFrom('a', 'b', 'c'),
  arrival: fc.nat(2),
  step: fc.oneof({ weight: 5, arbitrary: fc.nat(30) }, fc.nat(200_000)),
  restarts: fc.boolean(),
});

test('crowded moments are printed as they were written, in order of time and arrival', async () => {
  const program = sorting();
  const agrees = async (pieces) => {
    let engine = new Engine(program);
    let [watermark, line, text] = [-50, 1, ''];
    const timely = [];
    for (const { events, lane, arrival, step, restarts } of pieces) {
      const lines = events.map(({ t, note }) => JSON.stringify({ t, note }));
      const padded = events.map(({ before, after }, i) => before + lines[i] + after);
      itemsOf(engine.feed('events', inputOfText(padded.join('\n'), { arrival, lane, line })));
      timely.push(...events.flatMap(({ t }, i) => (t < engine.watermark ? [] : { t, arrival, lane, json: lines[i] })));
      line += events.length;
      watermark += step;
      text += await printed(itemsOf(engine.advance(watermark)));
      if (!restarts) continue;
      const saved = decode(encode(engine.save()));
      engine = new Engine(program);
      engine.restore(saved);
    }
    text += await printed(itemsOf(engine.advance(Infinity)));
    timely.sort((a, b) => a.t - b.t || a.arrival - b.arrival || a.lane.localeCompare(b.lane));
    expect(text === timely.map(({ json }) => `${json}\n`).join('')).toBe(true);
  };
  await fc.assert(fc.asyncProperty(fc.array(piece, { maxLength: 5 }), agrees), { seed: 1, numRuns: 40 });
});

test.each([
  ['JSON', {}, (t) => `{"t":${t},"note":"é"}`, (t) => ({ t, note: 'é' })],
  ['a removed field', { remove: ['note'] }, (t) => `{"t":${t},"note":"é"}`, (t) => ({ t })],
  ['CSV', { format: 'csv', fields: { t: 'time', note: 'string' } }, (t) => `${t},é `, (t) => ({ t, note: 'é ' })],
])('a crowded moment keeps its rows with %s', async (_, source, lineAt, rowAt) => {
  const times = Array.from({ length: 2500 }, (_, i) => (i * 37) % 50);
  const engine = new Engine(sorting(source));
  itemsOf(engine.feed('events', inputOfText(times.map(lineAt).join('\n'), { arrival: 0, lane: 'a' })));
  const items = itemsOf(engine.advance(Infinity));
  const rows = times.toSorted((a, b) => a - b).map(rowAt);
  expect(await printed(items)).toBe(rows.map((row) => `${JSON.stringify(row)}\n`).join(''));
  expect(items.map(({ row }) => row)).toEqual(rows);
});

test.each([0.02, 3, 700])('events %d ms apart come out in order, and a preview gives those that wait', (apart) => {
  const times = Array.from({ length: 30_000 }, (_, i) => Math.floor((i - ((i * 7919) % 3000)) * apart));
  const engine = new Engine(sorting());
  const numbers = (emissions) => itemsOf(emissions).map(({ row }) => row.i);
  const out = [];
  for (let from = 0; from < times.length; from += 10_000) {
    const lines = times.slice(from, from + 10_000).map((t, i) => JSON.stringify({ t, i: from + i }));
    out.push(...numbers(engine.feed('events', inputOfText(lines.join('\n'), { arrival: 0, lane: 'a' }))));
    out.push(...numbers(engine.advance(Math.floor((from + 5000) * apart))));
  }
  const waiting = numbers(engine.preview(['inOrder'], 0, 0).emissions);
  expect(`${numbers(engine.advance(Infinity))}`).toBe(`${waiting}`);
  expect(`${[...out, ...waiting]}`).toBe(`${[...times.keys()].sort((a, b) => times[a] - times[b])}`);
});
