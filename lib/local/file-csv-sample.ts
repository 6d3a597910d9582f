import { isUtf8 } from 'node:buffer';
import { ByteSink } from '../decode/byte-sink.ts';
import { NEWLINE } from '../decode/bytes.ts';
import { CsvSplitter } from '../decode/csv-splitter.ts';

/** A spreadsheet's limit. */
const MOST_COLUMNS = 16_384;
export const SAMPLE_ROWS = 200;
export const DELIMITERS = [',', ';', '\t', '|'];

/** One of a file's first rows that is not empty, with the spaces around its cells taken off. */
export interface SampleRow {
  cells: string[];
  /** How many cells there are, up to the last that has text. */
  filled: number;
  text: string;
  isUtf8: boolean;
  allQuoted: boolean;
  line: number;
  /** The byte and the line that follow it. */
  next: { offset: number; line: number };
}

/** Excel's way of naming the delimiter, on a line of its own. */
export function statedDelimiter(head: Buffer): { delimiter: string; length: number } | undefined {
  const found = /^"?sep=([\t -!#-~])"?[\t,;| \r]*\n/i.exec(head.toString('latin1', 0, 256));
  return found ? { delimiter: found[1], length: found[0].length } : undefined;
}

/** Splits the first rows after any `sep=` line. Unless `isAll`, an unfinished last row is left out. */
export function sampleRows(head: Buffer, delimiter: string, isAll: boolean): SampleRow[] {
  const sink = new ByteSink();
  sink.append(isAll ? head : head.subarray(0, head.lastIndexOf(NEWLINE) + 1));
  sink.endLine();
  const splitter = new CsvSplitter(delimiter, MOST_COLUMNS, true);
  splitter.over(sink.bytes);
  const rows: SampleRow[] = [];
  let at = statedDelimiter(head)?.length ?? 0;
  let line = at > 0 ? 2 : 1;
  while (at < sink.length && rows.length < SAMPLE_ROWS) {
    const end = splitter.split(at, sink.length);
    if (splitter.broken === 'open' && !isAll) break;
    const next = { offset: end + 1, line: line + 1 + splitter.newlines };
    if (!splitter.isEmpty()) {
      const bytes = sink.bytes.subarray(at, end);
      const cells = splitter.texts();
      rows.push({
        cells,
        filled: cells.findLastIndex((cell) => cell !== '') + 1,
        text: bytes.toString().replace(/\r$/, ''),
        isUtf8: isUtf8(bytes),
        allQuoted: cells.every((_, cell) => splitter.quoting[cell] > 0),
        line,
        next,
      });
    }
    ({ offset: at, line } = next);
  }
  return rows;
}
