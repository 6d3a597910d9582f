import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Decimal } from '../../lib/core/values.ts';
import { viewOf } from '../../lib/decode/bytes.ts';
import { Column } from '../../lib/decode/column.ts';
import { TEXT } from '../../lib/decode/kinds.ts';
import { Dictionary } from '../../lib/engine/tables/dictionary.ts';
import { IdSet } from '../../lib/engine/tables/id-set.ts';
import { TimeTree } from '../../lib/engine/tables/time-tree.ts';

test('values that differ get different ids, and come back unchanged', () => {
  const values = [
    null,
    0,
    7,
    7.5,
    2 ** 40,
    '7',
    '007',
    '',
    'null',
    true,
    'true',
    2n ** 53n + 1n,
    '\ud800',
    '\ud801',
    '\ufffd',
    [7],
    { a: 7 },
  ];
  const dictionary = new Dictionary();
  const ids = values.map((value) => dictionary.idOf(value));
  expect(new Set(ids).size).toBe(values.length);
  expect(ids.map((id) => dictionary.valueAt(id))).toEqual(values);
});

test.each([
  [0, -0],
  [1e16, 10n ** 16n],
  [7, new Decimal('7.00')],
  [0.1, new Decimal('0.10')],
  [
    { a: 1, b: 2 },
    { b: 2, a: 1 },
  ],
])('%o and %o are one key', (a, b) => {
  const dictionary = new Dictionary();
  expect(dictionary.idOf(a)).toBe(dictionary.idOf(b));
});

test('scanned bytes and a string of the same text are one key', () => {
  const property = fc.property(fc.array(fc.string({ unit: 'binary', maxLength: 6 }), { maxLength: 200 }), (texts) => {
    const [dictionary, column] = [new Dictionary(), new Column()];
    for (const text of texts) {
      const bytes = Buffer.from(`"${text}"${text}and some padding`);
      column.over(bytes, viewOf(bytes));
      column.kinds[0] = TEXT;
      column.starts[0] = 1;
      column.ends[0] = 1 + Buffer.byteLength(text);
      const id = dictionary.idOfCell(column, 0);
      expect([dictionary.idOf(text), dictionary.valueAt(id)]).toEqual([id, text]);
    }
    expect(dictionary.size).toBe(new Set(texts).size + 1);
  });
  fc.assert(property, { seed: 1 });
});

test('the time tree finds what a list would, through inserts and removals', () => {
  const operations = fc.array(fc.tuple(fc.nat(1), fc.nat(60), fc.nat(60)), { maxLength: 300, size: 'max' });
  const property = fc.property(operations, (steps) => {
    const tree = new TimeTree();
    const entries = [new Map(), new Map()];
    for (const [entry, [key, start, asked]] of steps.entries()) {
      if (entries[key].has(start)) {
        tree.remove(key, entries[key].get(start));
        entries[key].delete(start);
      } else {
        tree.insert(key, entry, start);
        entries[key].set(start, entry);
      }
      const floor = Math.max(...[...entries[key].keys()].filter((time) => time <= asked));
      expect(tree.floor(key, asked)).toBe(entries[key].get(floor) ?? -1);
    }
  });
  fc.assert(property, { seed: 2, numRuns: 60 });
});

test('an integer keeps its id when the dictionary grows dense around it', () => {
  const dictionary = new Dictionary();
  const id = dictionary.idOf(50_000);
  for (let count = 0; count < 60_000; count++) dictionary.idOf(count);
  expect([dictionary.idOf(50_000), dictionary.size]).toEqual([id, 60_001]);
});

test('a set of ids holds what a Set would, dense or sparse', () => {
  const ids = fc.array(fc.oneof(fc.nat(300), fc.nat(30_000), fc.nat(2 ** 30)), { maxLength: 600, size: 'max' });
  const property = fc.property(ids, ids, (some, more) => {
    const [set, other] = [new IdSet(), new IdSet()];
    for (const id of some) set.add(id);
    for (const id of more) other.add(id);
    set.addAll(other);
    const expected = [...new Set([...some, ...more])].sort((a, b) => a - b);
    expect([set.size, set.ids().sort((a, b) => a - b)]).toEqual([expected.length, expected]);
  });
  fc.assert(property, { seed: 3 });
});
