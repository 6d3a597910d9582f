import type { Row } from '../core/values.ts';
import { BATCH_SIZE, type Column } from './column.ts';

/** Where the events of a batch lie in the input. */
export class Lines {
  count = 0;
  /** The number of the next line to be scanned. */
  nextLine = 1;
  readonly starts = new Int32Array(BATCH_SIZE);
  /** At the newline that ends the event. */
  readonly ends = new Int32Array(BATCH_SIZE);
  readonly numbers = new Float64Array(BATCH_SIZE);
  /** Why an event is unreadable, by its place in the batch. */
  readonly faults = new Map<number, string>();
}

/** Reads the fields in use straight from bytes into columns. */
export interface Scanner {
  /** The column that `scan` fills for a name or dotted path. Asked for before the first batch. */
  column(field: string): Column;
  /** Starts a batch over these bytes, with every column missing. */
  begin(bytes: Buffer): void;
  /**
   * Adds events to `lines` until `end`, which follows a newline, or until the batch is full, and returns where it
   * stopped. Blank lines are counted and skipped.
   */
  scan(lines: Lines, start: number, end: number): number;
  /** Ends the batch; the columns can now be read. */
  finish(lines: Lines): void;
  /** All fields of a readable event. It depends on no batch. */
  row(text: string): Row;
}

/** How a CSV file, or a source's records, are laid out. */
export interface CsvLayout {
  delimiter: string;
  /** The field name of each cell. */
  columns: string[];
  decimalMark: '.' | ',';
}
