import { parse } from 'csv-parse/sync';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { BATCH_SIZE } from '../../lib/decode/column.ts';
import { CsvScanner } from '../../lib/decode/csv-scanner.ts';
import { Lines } from '../../lib/decode/scanner.ts';

const seeded = { seed: 4180, numRuns: 2000 };

/** What follows the part is a trap: a scanner that reads past the end would close a quote there. */
function scan(text, layout = {}, fields = []) {
  const full = { delimiter: ',', columns: ['a', 'b', 'c'], decimalMark: '.', ...layout };
  const scanner = new CsvScanner(full, fields);
  const columns = full.columns.map((name) => scanner.column(name));
  const bytes = Buffer.from(`${text}\n",x\n        `);
  const end = Buffer.byteLength(text) + 1;
  const lines = new Lines();
  const events = [];
  let at = 0;
  while (at < end) {
    lines.count = 0;
    lines.faults.clear();
    scanner.begin(bytes);
    at = scanner.scan(lines, at, end);
    for (let i = 0; i < lines.count; i++) {
      const source = bytes.toString('utf8', lines.starts[i], lines.ends[i]);
      const fault = lines.faults.get(i);
      const read = fault ? { fault } : { cells: columns.map((column) => column.get(i)), row: scanner.row(source) };
      events.push({ line: lines.numbers[i], source, ...read });
    }
  }
  expect(at).toBe(end);
  return events;
}
const cellsOf = (...args) => scan(...args).map(({ cells, fault }) => cells ?? fault);

test('quotes hold delimiters, quotes and newlines, and lines are counted through them', () => {
  expect(scan('"x,y","say ""hi""","1\r\n2"\r\n\r\n,,\n5" nail,,""')).toMatchObject([
    { line: 1, cells: ['x,y', 'say "hi"', '1\r\n2'] },
    { line: 5, cells: ['5" nail', null, ''], row: { a: '5" nail', b: null, c: '' } },
  ]);
});

test('a broken quote costs its own line only', () => {
  expect(cellsOf('1,"open,3\n4,5,6\n7,"8",9\n1,2,"never')).toEqual([
    expect.stringContaining('closing quote'),
    ['4', '5', '6'],
    ['7', '8', '9'],
    'a quoted cell has no closing quote',
  ]);
});

test('a row with too few or too many cells is a fault', () => {
  expect(cellsOf('1,2\n1,2,3,\n1,2,3,4')).toEqual([2, 4, 4].map((n) => expect.stringContaining(`has ${n} cells`)));
  expect(cellsOf('1,2,3,,\n1,2,3,,5', { trailingCells: true })).toEqual([['1', '2', '3'], expect.any(String)]);
});

test('only fields declared as numbers become numbers, and long integers keep their digits', () => {
  const fields = [
    ['a', 'number'],
    ['b', 'decimal'],
  ];
  expect(cellsOf('-1.5,1.10,007\n9007199254740993,"",7', {}, fields)).toEqual([
    [-1.5, '1.10', '007'],
    ['9007199254740993', null, '7'],
  ]);
});

test.each([
  ['1,5', { decimalMark: ',' }, '1.5'],
  ['-1.234.567,5', { decimalMark: ',' }, '-1234567.5'],
  ['1.234', { decimalMark: ',' }, '1234'],
  ['1 234,5', { decimalMark: ',' }, '1234.5'],
  ['\u22121,5', { decimalMark: ',' }, '-1.5'],
  ['1,234.5', {}, '1234.5'],
  ['1,234', { markKnown: true }, '1234'],
  ['1,234', {}, undefined],
  ['1,5', {}, undefined],
  ['1.5', { decimalMark: ',' }, undefined],
])('the decimal %s with %o is %s', (text, layout, plain) => {
  const [event] = scan(`${text};x;y`, { delimiter: ';', ...layout }, [['a', 'decimal']]);
  if (plain) expect([event.cells[0], event.row.a]).toEqual([plain, plain]);
  else expect(event.fault).toContain('`decimalMark`');
});

test('decimal commas leave text and addresses alone', () => {
  const [cells] = cellsOf('1,5;1,5;192.168.100.200', { delimiter: ';', decimalMark: ',' }, [['b', 'string']]);
  expect(cells).toEqual(['1.5', '1,5', '192.168.100.200']);
});

test('repeated headers are skipped, across batches', () => {
  const text = `${'1,2,3\n'.repeat(BATCH_SIZE)}a,b,c\r\n\ufeffa,b,c\n4,5,6`;
  const events = scan(text, { header: 'a,b,c' });
  expect(events).toHaveLength(BATCH_SIZE + 1);
  expect(events.at(-1)).toMatchObject({ line: BATCH_SIZE + 3, cells: ['4', '5', '6'] });
});

test('well-formed rows agree with csv-parse', () => {
  const text = fc.string({ unit: fc.constantFrom(...'ab1 ,;\t"\né😀-', '\r\n'), maxLength: 12 });
  const cell = fc.tuple(text, fc.boolean());
  const table = fc.array(fc.tuple(cell, cell, cell), { maxLength: 6 });
  fc.assert(
    fc.property(table, fc.constantFrom(',', ';', '\t'), fc.constantFrom('\n', '\r\n'), (rows, delimiter, newline) => {
      const write = ([value, quote]) =>
        quote || /["\n]/.test(value) || value.includes(delimiter) ? `"${value.replaceAll('"', '""')}"` : value;
      const csv = rows.map((row) => row.map(write).join(delimiter)).join(newline);
      const expected = parse(csv, {
        delimiter,
        cast: (value, { quoting }) => (value || quoting ? value : null),
      }).filter((row) => row.some((value) => /[^ \t]/.test(value ?? '')));
      const events = scan(csv, { delimiter });
      expect(events.map(({ cells }) => cells)).toEqual(expected);
      expect(events.map(({ row }) => Object.values(row))).toEqual(expected);
    }),
    seeded,
  );
});

test('any text is cut into events that lose nothing, and what is accepted csv-parse reads the same', () => {
  fc.assert(
    fc.property(fc.string({ unit: fc.constantFrom(...'xx,,,""\n'), maxLength: 40, size: 'max' }), (csv) => {
      const events = scan(csv);
      const letters = (text) => text.replace(/[^x]/g, '');
      expect(letters(events.map(({ source }) => source).join(''))).toBe(letters(csv));
      for (const { source, cells } of events.filter(({ fault }) => !fault)) {
        expect([cells.map((value) => value ?? '')]).toEqual(parse(source, { relax_quotes: true }));
      }
    }),
    seeded,
  );
});
