import fc from 'fast-check';
import { expect, test } from 'vitest';
import { decode, encode } from '../../lib/core/stored.ts';
import { ProvisionalRows } from '../../lib/protocol/provisional-rows.ts';

function rowNumbered(n) {
  const [time, lane] = [(n % 50) - 10, `["é${n % 7}"]`];
  const window = n % 3 ? { start: time - 9, end: time + 1 } : undefined;
  return { time, order: [time - 9, lane, n], window, group: n % 2 ? lane : undefined };
}

const numbers = fc
  .tuple(fc.nat(3000), fc.nat(2500))
  .map(([from, length]) => Array.from({ length }, (_, i) => from + i));
const action = fc.record({
  kind: fc.constantFrom('preview', 'increment', 'final', 'pass'),
  numbers,
  limit: fc.integer({ min: -10, max: 40 }),
});

test('the rows that stand are those of a plain map, and are given in one order with or without snapshots', () => {
  const agrees = (actions) => {
    const model = new Map();
    const tables = [new ProvisionalRows(), new ProvisionalRows()];
    for (const [stamp, { kind, numbers, limit }] of actions.entries()) {
      const named = new Set(numbers);
      const [warm, restored] = tables.map((rows) => {
        expect(numbers.every((n) => rows.stampOf(rowNumbered(n)) === model.get(n))).toBe(true);
        if (kind === 'pass') return [...rows.takeBefore(limit)];
        if (kind === 'preview') rows.doubtAll();
        for (const row of numbers.map(rowNumbered)) kind === 'final' ? rows.delete(row) : rows.set(row, stamp);
        return kind === 'preview' ? [...rows.takeDoubted()] : [];
      });
      const isGone = (n) => (kind === 'pass' ? rowNumbered(n).time < limit : kind === 'preview' && !named.has(n));
      const gone = [...model.keys()].filter(isGone).sort((a, b) => a - b);
      expect(JSON.stringify(restored)).toBe(JSON.stringify(warm));
      expect(JSON.stringify(warm.sort((a, b) => a.order[2] - b.order[2]))).toBe(JSON.stringify(gone.map(rowNumbered)));
      for (const n of kind === 'final' ? numbers : gone) model.delete(n);
      if (kind === 'preview' || kind === 'increment') for (const n of numbers) model.set(n, stamp);
      tables[1] = new ProvisionalRows(decode(encode(tables[1].save())));
    }
  };
  fc.assert(fc.property(fc.array(action, { maxLength: 10 }), agrees), { seed: 1, numRuns: 25 });
});
