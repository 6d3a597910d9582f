import { isBlank, NEWLINE, QUOTE, RETURN, viewOf } from './bytes.ts';

export const UNQUOTED = 0;
export const QUOTED = 1;
/** Quoted, with doubled quotes inside. */
export const ESCAPED = 2;

const NEWLINES = 0x0a0a0a0a;
const QUOTES = 0x22222222;

/** Finds the first of two bytes, four bytes at a time. One of them must come. */
function findEither(view: DataView, from: number, firstFourTimes: number, secondFourTimes: number): number {
  for (let at = from; ; at = (at + 4) | 0) {
    const word = view.getInt32(at, true);
    const first = word ^ firstFourTimes;
    const second = word ^ secondFourTimes;
    const found = (((first - 0x01010101) & ~first) | ((second - 0x01010101) & ~second)) & 0x80808080;
    if (found !== 0) return (at + ((31 - Math.clz32(found & -found)) >> 3)) | 0;
  }
}

/** Finds the cells of one row after another, as RFC 4180 has them. A quote inside an unquoted cell is text. */
export class CsvSplitter {
  /** Spans of the first `width` cells, without their quotes. */
  readonly starts: Int32Array;
  readonly ends: Int32Array;
  readonly quoting: Uint8Array;
  count = 0;
  /** Some cell past `width` has text. */
  overflows = false;
  /** Newlines inside the row. */
  newlines = 0;
  /** `open`: the input ended inside quotes. A broken row is cut at its first newline, so that it takes no others. */
  broken: 'open' | 'stray' | undefined;
  private readonly delimiter: number;
  private bytes: Buffer = Buffer.alloc(0);
  view: DataView = new DataView(new ArrayBuffer(0));

  constructor(
    delimiter: string,
    private readonly width: number,
    private readonly padded = false,
  ) {
    this.delimiter = delimiter.charCodeAt(0);
    this.starts = new Int32Array(width + 1);
    this.ends = new Int32Array(width + 1);
    this.quoting = new Uint8Array(width + 1);
  }

  /** The bytes must go on for `PADDING` past every `end`. */
  over(bytes: Buffer): void {
    if (bytes === this.bytes) return;
    this.bytes = bytes;
    this.view = viewOf(bytes);
  }

  /** Splits the row at `start` and returns the place of the newline that ends it. `end` follows a newline. */
  split(start: number, end: number): number {
    const { view, starts, ends, quoting, width, padded } = this;
    const delimiters = Math.imul(this.delimiter, 0x01010101);
    this.newlines = 0;
    this.overflows = false;
    this.broken = undefined;
    for (let count = 0, at = start | 0; ; at = (at + 1) | 0) {
      const cell = Math.min(count, width);
      count++;
      if (padded) at = this.skipBlanks(at) | 0;
      const from = at;
      const isQuoted = view.getUint8(at) === QUOTE;
      at = isQuoted ? this.readQuoted(cell, at + 1, end) | 0 : findEither(view, at, delimiters, NEWLINES);
      if (at < 0) return this.cutAtFirstNewline(start);
      const isLast = view.getUint8(at) === NEWLINE;
      if (!isQuoted) {
        let to = at;
        if (padded) while (to > from && isBlank(view.getUint8(to - 1))) to--;
        else if (isLast) while (to > from && view.getUint8(to - 1) === RETURN) to--;
        starts[cell] = from;
        ends[cell] = to;
        quoting[cell] = UNQUOTED;
      }
      if (cell === width && ends[cell] > starts[cell]) this.overflows = true;
      if (isLast) {
        this.count = count;
        return at;
      }
    }
  }

  /** The row is a blank line, or a spreadsheet's empty row. */
  isEmpty(): boolean {
    if (this.broken || this.overflows) return false;
    for (let cell = 0; cell < this.count && cell < this.width; cell++) {
      for (let at = this.starts[cell]; at < this.ends[cell]; at++) {
        if (!isBlank(this.bytes[at])) return false;
      }
    }
    return true;
  }

  /** `ascii` is the text of all the bytes, if each is one character; slicing it is cheaper than decoding. */
  text(cell: number, ascii?: string): string {
    const start = this.starts[cell];
    const end = this.ends[cell];
    const text = ascii === undefined ? this.bytes.toString('utf8', start, end) : ascii.slice(start, end);
    return this.quoting[cell] === ESCAPED ? text.replaceAll('""', '"') : text;
  }

  texts(): string[] {
    return Array.from({ length: Math.min(this.count, this.width) }, (_, cell) => this.text(cell));
  }

  private skipBlanks(from: number): number {
    let at = from;
    while (isBlank(this.bytes[at]) && this.bytes[at] !== this.delimiter) at++;
    return at;
  }

  /** Returns the place of the delimiter or newline after the cell, or -1. */
  private readQuoted(cell: number, start: number, end: number): number {
    const { bytes, view } = this;
    let quoting = QUOTED;
    let at = findEither(view, start, QUOTES, NEWLINES);
    for (; bytes[at] === NEWLINE || bytes[at + 1] === QUOTE; at = findEither(view, at + 1, QUOTES, NEWLINES)) {
      if (bytes[at] === QUOTE) {
        quoting = ESCAPED;
        at++;
      } else if (at + 1 < end && cell < this.width) {
        this.newlines++;
      } else {
        this.broken = cell < this.width ? 'open' : 'stray';
        return -1;
      }
    }
    this.starts[cell] = start;
    this.ends[cell] = at;
    this.quoting[cell] = quoting;
    at = this.skipBlanks(at + 1);
    if (bytes[at] === this.delimiter || bytes[at] === NEWLINE) return at;
    this.broken = 'stray';
    return -1;
  }

  private cutAtFirstNewline(start: number): number {
    this.count = 0;
    this.newlines = 0;
    return findEither(this.view, start, NEWLINES, NEWLINES);
  }
}
