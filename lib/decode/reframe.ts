import type { ByteSink } from './byte-sink.ts';
import {
  BACKSLASH,
  CLOSE_BRACE,
  CLOSE_BRACKET,
  COLON,
  COMMA,
  isBlank,
  NEWLINE,
  OPEN_BRACE,
  OPEN_BRACKET,
  QUOTE,
  SPACE,
  TAB,
} from './bytes.ts';

const STRUCTURAL = new Set(Buffer.from('{}[]:,"'));

/** Rewrites JSON arrays and pretty-printed objects as one event a line, changing nothing but white space. */
export class Reframer {
  /** Inside an array of events. */
  private listed = false;
  private begun = false;
  private depth = 0;
  private quoted = false;
  private escaped = false;
  private previous = 0;
  private atLineStart = true;
  private spaced = false;
  /** Newlines read and not yet written. They go between events, so that an event keeps the number of its first line. */
  private owed = 0;

  /** The text so far stops inside an array of events. */
  get unclosed(): boolean {
    return this.listed;
  }

  write(input: Uint8Array, sink: ByteSink): void {
    sink.reserve(input.length * 2 + Math.max(this.owed, 0) + 1);
    const out = sink.bytes;
    let length = sink.length;
    for (let at = 0; at < input.length; at++) {
      const byte = input[at];
      if (this.quoted) {
        // A tab keeps the string invalid, as the newline made it, and the next line starts afresh.
        out[length++] = byte === NEWLINE ? TAB : byte;
        this.quoted = byte !== NEWLINE && (this.escaped || byte !== QUOTE);
        this.escaped = this.quoted && !this.escaped && byte === BACKSLASH;
        if (byte !== NEWLINE) continue;
      }
      if (byte === NEWLINE) {
        this.owed++;
        this.atLineStart = true;
        this.spaced = true;
        if (this.depth === 0) length = this.endEvent(out, length);
      } else if (!isBlank(byte)) {
        length = this.token(byte, out, length);
      } else {
        this.atLineStart = false;
        this.spaced = true;
      }
    }
    sink.length = length;
  }

  private token(byte: number, out: Buffer, from: number): number {
    let length = from;
    const { previous } = this;
    const expectsValue = previous === COLON || previous === COMMA || previous === OPEN_BRACKET;
    // An event that was cut short must not swallow those after it.
    if (byte === OPEN_BRACE && this.atLineStart && !expectsValue) length = this.endEvent(out, length);
    // `1 2` must not become `12`.
    if (this.spaced && this.begun && !STRUCTURAL.has(previous) && !STRUCTURAL.has(byte)) out[length++] = SPACE;
    this.spaced = false;
    this.previous = byte;
    this.atLineStart = false;
    if (this.depth === 0) {
      if (byte === COMMA) return this.endEvent(out, length);
      if (this.listed ? byte === CLOSE_BRACKET : byte === OPEN_BRACKET && !this.begun) {
        this.listed = !this.listed;
        return this.endEvent(out, length);
      }
    }
    if (!this.begun) for (; this.owed > 0; this.owed--) out[length++] = NEWLINE;
    this.begun = true;
    out[length++] = byte;
    if (byte === QUOTE) this.quoted = true;
    else if (byte === OPEN_BRACE || byte === OPEN_BRACKET) this.depth++;
    else if ((byte === CLOSE_BRACE || byte === CLOSE_BRACKET) && --this.depth <= 0) return this.endEvent(out, length);
    return length;
  }

  private endEvent(out: Buffer, length: number): number {
    if (!this.begun) return length;
    this.begun = false;
    this.depth = 0;
    this.owed--;
    out[length] = NEWLINE;
    return length + 1;
  }
}

/** How much of a text `needsReframing` has to see. */
export const FRAMING_SAMPLE = 4096;

const ARRAY = /^\s*\[\s*[{\]]/;
const PRETTY_OBJECT = /^\s*\{[^\n]*(?<!\}[ \t\r]{0,9})\n\s*["},]|^\s*\{[^\n]*[[:]\r?\n[ \t]+\S/;
const LINES_WITH_COMMAS = /^\s*\{[^\n]*\},[ \t\r]*\n/;
const END_TO_END = /^\s*\{[^\n]*\} ?\{"/;

/** Whether this start of a text is JSON in some other shape than one event a line. */
export function needsReframing(bytes: Buffer): boolean {
  const head = bytes.toString('latin1', 0, FRAMING_SAMPLE);
  return [ARRAY, PRETTY_OBJECT, LINES_WITH_COMMAS, END_TO_END].some((shape) => shape.test(head));
}
