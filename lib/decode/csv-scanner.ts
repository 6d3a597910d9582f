import { describeValue } from '../core/json.ts';
import { putField, type Row } from '../core/values.ts';
import type { FieldType, SourcePlan } from '../flow/plan.ts';
import { ByteSink } from './byte-sink.ts';
import { COMMA, DOT, MINUS, NEWLINE, RETURN, ZERO } from './bytes.ts';
import { BATCH_SIZE, Column } from './column.ts';
import type { CsvDialect } from './csv-layout.ts';
import { declaredNumber, undeclaredNumber } from './csv-numbers.ts';
import { CsvSplitter, ESCAPED, UNQUOTED } from './csv-splitter.ts';
import { readPlain, readWhole } from './json-number.ts';
import { skipDigits, skipFraction } from './json-tokens.ts';
import { MISSING, NULL, TEXT } from './kinds.ts';
import type { Lines, Scanner } from './scanner.ts';

export { recordLayout } from './csv-layout.ts';

const EXACT_DIGITS = 15;
const BOM_START = 0xef;

interface WantedCell {
  cell: number;
  column: Column;
  /** Its text may be a number in a local spelling. */
  numeric: boolean;
  /** It is declared `number`. */
  double: boolean;
  /** It is declared `number` or `time`, so that digits alone are a number. */
  whole: boolean;
}

/** The value of digits that JSON would write the same way, or -1. */
function wholeNumber(view: DataView, start: number, end: number): number {
  const length = (end - start) | 0;
  const isPlain = length === 1 || (length > 1 && length <= EXACT_DIGITS && view.getUint8(start) !== ZERO);
  return isPlain ? readWhole(view, start, end) : -1;
}

/** Reads CSV rows, touching only the cells in use. */
export class CsvScanner implements Scanner {
  private readonly types: (FieldType | undefined)[];
  private readonly columns = new Map<string, Column>();
  private readonly wanted: WantedCell[] = [];
  private readonly cells: CsvSplitter;
  private readonly rowCells: CsvSplitter;
  private readonly header: Buffer;
  private readonly mark: number;
  private bytes: Buffer = Buffer.alloc(0);
  private readonly rowBytes = new ByteSink();

  constructor(
    private readonly layout: CsvDialect,
    fields: SourcePlan['fields'],
  ) {
    const declared = new Map(fields);
    this.types = layout.columns.map((name) => declared.get(name));
    this.cells = new CsvSplitter(layout.delimiter, layout.columns.length, layout.padded);
    this.rowCells = new CsvSplitter(layout.delimiter, layout.columns.length, layout.padded);
    this.header = Buffer.from(layout.header ?? '');
    this.mark = layout.decimalMark === ',' ? COMMA : DOT;
  }

  column(field: string): Column {
    let column = this.columns.get(field);
    if (!column) {
      column = new Column();
      this.columns.set(field, column);
      const cell = this.layout.columns.indexOf(field);
      const double = this.types[cell] === 'number';
      const whole = double || this.types[cell] === 'time';
      if (cell >= 0) this.wanted.push({ cell, column, numeric: this.isNumeric(cell), double, whole });
    }
    return column;
  }

  begin(bytes: Buffer): void {
    this.bytes = bytes;
    this.cells.over(bytes);
    for (const column of this.columns.values()) {
      column.over(bytes, this.cells.view);
      column.kinds.fill(MISSING);
    }
  }

  scan(lines: Lines, start: number, end: number): number {
    const { cells } = this;
    let at = start;
    while (at < end && lines.count < BATCH_SIZE) {
      const rowEnd = cells.split(at, end);
      if (!cells.isEmpty() && !this.isHeader(at, rowEnd)) {
        const i = lines.count++;
        lines.starts[i] = at;
        lines.ends[i] = rowEnd;
        lines.numbers[i] = lines.nextLine;
        const fault = shapeFault(cells, this.layout) ?? this.fill(i);
        if (fault !== undefined) lines.faults.set(i, fault);
      }
      lines.nextLine += 1 + cells.newlines;
      at = rowEnd + 1;
    }
    return at;
  }

  finish(): void {}

  row(text: string): Row {
    const { rowBytes, rowCells: cells } = this;
    rowBytes.length = 0;
    rowBytes.appendText(text);
    const { bytes, length } = rowBytes;
    bytes[length] = NEWLINE;
    cells.over(bytes);
    cells.split(0, length + 1);
    const ascii = length === text.length ? text : undefined;
    const { columns } = this.layout;
    const row: Row = {};
    for (let cell = 0; cell < columns.length && cell < cells.count; cell++) {
      if (columns[cell] === '') continue;
      const value = cells.text(cell, ascii);
      if (value === '') putField(row, columns[cell], this.isEmptyNull(cells, cell) ? null : value);
      else putField(row, columns[cell], (this.isNumeric(cell) && this.respell(cell, value)) || value);
    }
    return row;
  }

  private isNumeric(cell: number): boolean {
    const type = this.types[cell];
    return type === 'number' || type === 'decimal' || (type === undefined && this.mark === COMMA);
  }

  private isEmptyNull(cells: CsvSplitter, cell: number): boolean {
    const isText = (this.types[cell] ?? 'string') === 'string';
    return cells.quoting[cell] === UNQUOTED || !isText || this.layout.alwaysQuoted === true;
  }

  private respell(cell: number, text: string): string | undefined {
    if (this.mark === DOT && !/[^\d.-]/.test(text) && text.indexOf('.') === text.lastIndexOf('.')) return text;
    return this.types[cell] ? declaredNumber(text, this.layout) : undeclaredNumber(text);
  }

  /** Files that were joined end to end repeat their header, and its byte-order mark. */
  private isHeader(start: number, end: number): boolean {
    const { bytes, header } = this;
    if (header.length === 0) return false;
    const from = bytes[start] === BOM_START && header[0] !== BOM_START ? start + 3 : start;
    if (end - from - (bytes[end - 1] === RETURN ? 1 : 0) !== header.length) return false;
    let same = 0;
    while (same < header.length && bytes[from + same] === header[same]) same++;
    return same === header.length;
  }

  private fill(i: number): string | undefined {
    const { cells, wanted } = this;
    const { view, starts, ends } = cells;
    for (let w = 0; w < wanted.length; w++) {
      const { cell, column, numeric, double, whole } = wanted[w];
      const start = starts[cell];
      const end = ends[cell];
      const number = whole ? wholeNumber(view, start, end) : -1;
      if (number >= 0) {
        column.setDigits(i, number, start, end);
        continue;
      }
      column.starts[i] = start;
      column.ends[i] = end;
      column.kinds[i] = TEXT;
      if (start === end) {
        if (this.isEmptyNull(cells, cell)) column.kinds[i] = NULL;
      } else if (cells.quoting[cell] === ESCAPED) {
        column.set(i, cells.text(cell));
      } else if (numeric && !this.readPlainNumber(column, i, double)) {
        const text = cells.text(cell);
        const plain = this.respell(cell, text);
        if (plain === undefined) return markFault(this.layout.columns[cell], text);
        if (plain !== text) column.set(i, plain);
      }
    }
    return undefined;
  }

  /** Whether the cell is a number as JSON would write it. */
  private readPlainNumber(column: Column, i: number, double: boolean): boolean {
    const { view } = this.cells;
    const start = column.starts[i];
    const end = column.ends[i];
    const first = view.getUint8(start) === MINUS ? start + 1 : start;
    const point = Math.min(skipDigits(view, first), end);
    if (wholeNumber(view, first, point) < 0) return false;
    if (point < end && (this.mark !== DOT || view.getUint8(point) !== DOT || skipFraction(view, point) !== end))
      return false;
    const number = double ? readPlain(view, start, point, end) : Number.NaN;
    if (!Number.isNaN(number)) column.setDigits(i, number, start, end);
    return true;
  }
}

/** Why the row that was just split does not fit the layout, if it does not. */
export function shapeFault(cells: CsvSplitter, { columns, trailingCells }: CsvDialect): string | undefined {
  if (cells.broken === 'open') return 'a quoted cell has no closing quote';
  if (cells.broken) return 'a quoted cell does not end at its closing quote; write a quote inside it as ""';
  if (cells.count === columns.length) return undefined;
  if (cells.count > columns.length && trailingCells && !cells.overflows) return undefined;
  const found = `the row has ${cells.count} ${cells.count === 1 ? 'cell' : 'cells'}`;
  const advice = cells.count > columns.length ? 'quote cells that hold the delimiter' : 'check `delimiter`';
  return `${found} for the ${columns.length} columns ${describeValue(columns)}; ${advice}`;
}

function markFault(field: string, text: string): string {
  return `"${field}" is ${describeValue(text)}, which depends on the decimal mark; set the source's \`decimalMark\` to "," or "."`;
}
