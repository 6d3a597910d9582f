import { InputError } from '../core/errors.ts';
import { describeValue } from '../core/json.ts';
import { type CsvDialect, recordLayout } from '../decode/csv-layout.ts';
import { provenMark } from '../decode/csv-numbers.ts';
import type { CsvExpectation } from './file-csv-header.ts';
import { DELIMITERS, SAMPLE_ROWS, type SampleRow, sampleRows, statedDelimiter } from './file-csv-sample.ts';

const THOUSANDS_OR_FRACTION = /^[+-]?[1-9]\d{0,2}\.\d{3}$/;

/** How to read a CSV file, and where its events begin. */
export interface CsvStart {
  csv: CsvDialect;
  offset: number;
  line: number;
  /** Rows above the header, which are not read. */
  titles: number;
}

/** The first rows as one delimiter splits them, and the first of them that is a header or an event. */
interface Reading {
  delimiter: string;
  rows: SampleRow[];
  first: number;
  hasHeader: boolean;
}

function read(head: Buffer, isAll: boolean, delimiter: string, expected: CsvExpectation): Reading {
  const rows = sampleRows(head, delimiter, isAll);
  const isHeader = (i: number): boolean => expected.isHeader(rows[i], rows.slice(i + 1));
  const first = rows.findIndex((row, i) => isHeader(i) || expected.isEvent(row));
  return { delimiter, rows, first, hasHeader: first >= 0 && isHeader(first) };
}

function best(readings: Reading[], expected: CsvExpectation): Reading | undefined {
  const line = ({ rows, first }: Reading): number => rows[first].line;
  const width = ({ rows, first, hasHeader }: Reading): number => (hasHeader ? rows[first].filled : 0);
  const named = ({ rows, first, hasHeader }: Reading): number => (hasHeader ? expected.namesIn(rows[first]).length : 0);
  return readings
    .filter(({ first }) => first >= 0)
    .sort((a, b) => (expected.names.length ? line(a) - line(b) : 0) || named(b) - named(a) || width(b) - width(a))[0];
}

function noColumns(readings: Reading[], expected: CsvExpectation, file: string): InputError {
  const { rows } = readings.reduce((a, b) => (b.rows[0]?.filled > a.rows[0].filled ? b : a));
  const row = rows.find((candidate) => expected.isMeantAsHeader(candidate)) ?? rows[0];
  const where = `${file}, line ${row.line}`;
  if (/^\s*(?:\{\s*"|\{$|\[\s*(?:\{|$))/.test(row.text)) {
    return new InputError(`${where}: this is JSON, but the source has \`format: csv\`.`);
  }
  const wanted = expected.timeField === undefined ? "the source's fields" : describeValue(expected.timeField);
  const order = expected.hasOrder ? `, and it is not an event with the cells ${describeValue(expected.declared)}` : '';
  return new InputError(
    `${where}: no column of ${describeValue(row.cells.length ? row.cells : row.text)} is named ${wanted}${order}. ` +
      `Check the source's \`time\` and \`${row.isUtf8 ? 'delimiter' : 'encoding'}\`; a file without a header needs every column in \`fields\`, in order.`,
  );
}

function decimalMarkOf(
  { delimiter, columns }: Pick<CsvDialect, 'delimiter' | 'columns'>,
  events: SampleRow[],
  { source, names, timeField }: CsvExpectation,
  file: string,
): '.' | ',' | undefined {
  if (source.decimalMark) return source.decimalMark;
  const types = new Map(source.fields);
  const numeric = columns.map((name) => {
    const type = types.get(name);
    return type ? type === 'number' || type === 'decimal' : delimiter !== ',' && name !== timeField;
  });
  const cells = events.flatMap((row) =>
    row.cells.flatMap((text, i) => (numeric[i] ? [{ text, line: row.line, name: columns[i] }] : [])),
  );
  // Columns that the flow ignores may be lists or versions, so they speak only when the others say nothing.
  const inUse = cells.filter(({ name }) => names.includes(name));
  for (const evidence of [inUse, cells]) {
    const marks = new Set(evidence.map(({ text }) => (/^[+-]?[\d., ]*\d$/.test(text) ? provenMark(text) : undefined)));
    marks.delete(undefined);
    if (marks.size > 0) return marks.size === 1 ? [...marks][0] : undefined;
    if (names.length > 0 && !inUse.some(({ text }) => /\d[.,]\d/.test(text))) break;
  }
  const doubt = delimiter === ';' && inUse.find(({ text }) => THOUSANDS_OR_FRACTION.test(text));
  if (!doubt) return undefined;
  throw new InputError(
    `${file}, line ${doubt.line}: ${describeValue(doubt.text)} could be a fraction or thousands. Set the source's \`decimalMark\` to "." or ",".`,
  );
}

function isPadded(header: SampleRow | undefined, event: SampleRow | undefined, delimiter: string): boolean {
  if (delimiter === ' ') return false;
  if (header?.text.split(delimiter).some((cell) => /^[ \t]|[ \t]$/.test(cell) && !/^[^"]*"[^"]*$/.test(cell)))
    return true;
  const [, ...later] = event?.text.split(delimiter) ?? [];
  return later.length > 0 && later.every((cell) => cell.startsWith(' '));
}

function startOf(reading: Reading, head: Buffer, expected: CsvExpectation, file: string): CsvStart {
  const { delimiter, rows, first, hasHeader } = reading;
  const header = hasHeader ? rows[first] : undefined;
  const events = rows.slice(hasHeader ? first + 1 : Math.max(first, 0));
  const width = Math.max(header?.filled ?? 0, ...events.map(({ filled }) => filled));
  const columns = header ? expected.columnsOf(header, file).slice(0, width) : expected.declared;
  const mark = decimalMarkOf({ delimiter, columns }, events, expected, file);
  const stated = statedDelimiter(head);
  return {
    csv: {
      delimiter,
      columns,
      decimalMark: mark ?? '.',
      markKnown: mark !== undefined,
      header: header?.text,
      padded: isPadded(header, events[0], delimiter),
      trailingCells: [header, events[0]].some(
        (row) => row && row.cells.length > columns.length && row.filled <= columns.length,
      ),
      alwaysQuoted: events.length > 0 && events.every(({ allQuoted }) => allQuoted),
    },
    ...(header?.next ?? { offset: stated?.length ?? 0, line: stated ? 2 : 1 }),
    titles: header ? first : 0,
  };
}

/** Works out a CSV file's layout from its start, or returns undefined to see more. It never waits past an event. */
export function findCsvStart(
  head: Buffer,
  isAll: boolean,
  expected: CsvExpectation,
  file: string,
): CsvStart | undefined {
  const known = statedDelimiter(head)?.delimiter ?? expected.source.delimiter;
  const readings = (known ? [known] : DELIMITERS).map((delimiter) => read(head, isAll, delimiter, expected));
  const sawEnough = isAll || readings[0].rows.length >= SAMPLE_ROWS;
  const found = best(readings, expected);
  if (found?.hasHeader) {
    return sawEnough || found.first + 1 < found.rows.length ? startOf(found, head, expected, file) : undefined;
  }
  if (!found && !sawEnough) return undefined;
  if (readings[0].rows.length === 0)
    return { csv: recordLayout(expected.source), offset: head.length, line: 1, titles: 0 };
  const headless = found ?? readings.find(({ rows }) => rows.some((row) => expected.fitsOrder(row)));
  const above = headless?.rows.slice(0, found ? found.first : 1) ?? [];
  if (!headless || above.some((row) => expected.isMeantAsHeader(row))) throw noColumns(readings, expected, file);
  return startOf(headless, head, expected, file);
}
