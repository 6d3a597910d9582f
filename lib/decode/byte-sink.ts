import { copyText, NEWLINE, viewOf } from './bytes.ts';
import { PADDING } from './input.ts';

/** A buffer that grows as it is written, and is used again once `length` is set back. */
export class ByteSink {
  bytes: Buffer = Buffer.alloc(0);
  length = 0;
  view = viewOf(this.bytes);

  /** Makes room for this many more bytes, a newline and a scanner's padding. */
  reserve(more: number): void {
    const needed = this.length + more + 1 + PADDING;
    if (needed <= this.bytes.length) return;
    const grown = Buffer.alloc(Math.max(needed, this.bytes.length * 2));
    this.bytes.copy(grown, 0, 0, this.length);
    this.bytes = grown;
    this.view = viewOf(grown);
  }

  append(bytes: Uint8Array): void {
    this.reserve(bytes.length);
    this.bytes.set(bytes, this.length);
    this.length += bytes.length;
  }

  /** Of valid UTF-8. */
  appendSpan(from: DataView, start: number, end: number): void {
    this.reserve(end - start);
    copyText(from, start, end, this.view, this.length);
    this.length += end - start;
  }

  appendText(text: string): void {
    this.reserve(text.length * 3);
    this.length += this.bytes.write(text, this.length);
  }

  /** Ends the line, if one was begun after `start`. */
  endLine(start = 0): void {
    if (this.length > start && this.bytes[this.length - 1] !== NEWLINE) this.bytes[this.length++] = NEWLINE;
  }

  /** Forgets the first `count` bytes. */
  drop(count: number): void {
    this.bytes.copyWithin(0, count, this.length);
    this.length -= count;
  }

  written(): Buffer {
    return this.bytes.subarray(0, this.length);
  }
}
