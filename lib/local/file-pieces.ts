import { LIMITS } from '../core/limits.ts';
import { ByteSink } from '../decode/byte-sink.ts';
import { NEWLINE, QUOTE } from '../decode/bytes.ts';
import type { CsvDialect } from '../decode/csv-layout.ts';
import { CsvSplitter } from '../decode/csv-splitter.ts';
import { PADDING } from '../decode/input.ts';
import { asBuffer, type Chunks } from './file-chunks.ts';

const TOO_LONG = `the line is over the limit of ${LIMITS.eventBytes} bytes; only its start is kept`;

/** Whole events in `bytes`, up to `end`, and padding after them. */
export interface Piece {
  bytes: Buffer;
  end: number;
  fault?: string;
}

/** Given where the last whole line ends, finds where the last whole event does. */
export type Boundary = (bytes: Buffer, end: number) => number;

export function csvBoundary({ delimiter, columns, padded }: CsvDialect): Boundary {
  const cells = new CsvSplitter(delimiter, columns.length, padded);
  return (bytes, end) => {
    const quote = bytes.subarray(0, end).indexOf(QUOTE);
    if (quote < 0) return end;
    cells.over(bytes);
    for (let at = bytes.lastIndexOf(NEWLINE, quote) + 1; at < end; ) {
      const next = cells.split(at, end) + 1;
      if (cells.broken === 'open' && end - at <= LIMITS.eventBytes) return at;
      at = next;
    }
    return end;
  };
}

/** The chunk with the bytes that follow it in memory, if there are enough of them to be its padding. */
function withPadding(chunk: Buffer): Buffer | undefined {
  const length = chunk.length + PADDING;
  return chunk.byteOffset + length <= chunk.buffer.byteLength
    ? Buffer.from(chunk.buffer, chunk.byteOffset, length)
    : undefined;
}

/** Cuts text into pieces as soon as it holds whole events. At most one unfinished event is held back. */
export async function* piecesOf(text: Chunks, boundary: Boundary = (_, end) => end): AsyncIterable<Piece> {
  const held = new ByteSink();
  let lineLength = 0;
  let skipping = false;
  for await (const next of text) {
    let chunk = asBuffer(next);
    if (skipping) {
      if (!chunk.includes(NEWLINE)) continue;
      chunk = chunk.subarray(chunk.indexOf(NEWLINE) + 1);
      skipping = false;
    }
    const linesEnd = chunk.lastIndexOf(NEWLINE) + 1;
    lineLength = linesEnd > 0 ? chunk.length - linesEnd : lineLength + chunk.length;
    const inPlace = held.length === 0 && linesEnd > 0 ? withPadding(chunk) : undefined;
    if (!inPlace) held.append(chunk);
    if (linesEnd > 0) {
      const bytes = inPlace ?? held.bytes;
      const end = boundary(bytes, inPlace ? linesEnd : held.length - lineLength);
      if (end > 0) yield { bytes, end };
      if (inPlace) held.append(chunk.subarray(end));
      else held.drop(end);
    }
    if (lineLength > LIMITS.eventBytes) {
      const before = held.length - lineLength;
      if (before > 0) yield { bytes: held.bytes, end: before };
      held.drop(before);
      held.bytes[LIMITS.eventBytes] = NEWLINE;
      yield { bytes: held.bytes, end: LIMITS.eventBytes + 1, fault: TOO_LONG };
      [held.length, lineLength, skipping] = [0, 0, true];
    }
  }
  held.endLine();
  if (held.length > 0) yield { bytes: held.bytes, end: held.length };
}
