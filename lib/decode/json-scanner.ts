import { parseJson } from '../core/json.ts';
import { LIMITS } from '../core/limits.ts';
import type { Row } from '../core/values.ts';
import { BATCH_SIZE, type Column, MISSING, NUMBER, TEXT } from './column.ts';
import { Field, IGNORED, Key, KeyBook } from './json-keys.ts';
import { readDigits } from './json-number.ts';
import {
  isSpace,
  skipDigits,
  skipExponent,
  skipFraction,
  skipPlainText,
  skipSpace,
  skipString,
} from './json-tokens.ts';
import type { Lines, Scanner } from './scanner.ts';

const NEWLINE = 10;
const QUOTE = 34;
const COMMA = 44;
const MINUS = 45;
const DOT = 46;
const ZERO = 48;
const LETTER_E = 101;
const ALWAYS_FINITE_DIGITS = 300;
const OPEN_ARRAY = 91;
const CLOSE_ARRAY = 93;
const OPEN_OBJECT = 123;
const CLOSE_OBJECT = 125;
/** Four letters as a little-endian word. */
const TRUE = 0x65757274;
const ALSE = 0x65736c61;
const NULL = 0x6c6c756e;

/** Validates lines of JSON and fills the wanted columns, making no object or key string per event. */
export class JsonScanner implements Scanner {
  private readonly root = new Field();
  private readonly rootKey = new Key(IGNORED, this.root);
  /** Stands for the key of every array element. */
  private readonly element = new Key(IGNORED, IGNORED);
  private readonly book = new KeyBook();
  /** For each path: the nested route, then those with literal dots, each winning over the one before. */
  private readonly routes = new Map<string, Field[]>();
  private readonly columns: Column[] = [];
  /** The key and position of each object or array that is open. */
  private readonly holders: Key[] = new Array(LIMITS.nesting).fill(this.element);
  private readonly openedAt = new Int32Array(LIMITS.nesting);
  private bytes: Buffer = Buffer.alloc(0);
  private view: DataView = new DataView(this.bytes.buffer);
  private fault = '';

  column(path: string): Column {
    let fields = this.routes.get(path);
    if (!fields) {
      const names = path.split('.');
      fields = names.map((_, dots) => this.root.want([...names.slice(0, -dots - 1), names.slice(-dots - 1).join('.')]));
      this.routes.set(path, fields);
      this.columns.push(...fields.map((field) => field.column as Column));
    }
    return fields[0].column as Column;
  }

  begin(bytes: Buffer): void {
    if (bytes !== this.bytes) this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    this.bytes = bytes;
    for (const column of this.columns) {
      column.kinds.fill(MISSING);
      column.bytes = bytes;
    }
  }

  scan(lines: Lines, start: number, end: number): number {
    const bytes = this.bytes;
    let { count, nextLine } = lines;
    let at = start;
    for (; at < end && count < BATCH_SIZE; nextLine++) {
      const first = skipSpace(bytes, at);
      if (bytes[first] === NEWLINE) {
        at = first + 1;
        continue;
      }
      let newline = this.scanEvent(count, first, end);
      if (newline < 0) {
        lines.faults.set(count, this.fault);
        newline = bytes.indexOf(NEWLINE, first);
      }
      lines.starts[count] = at;
      lines.ends[count] = newline;
      lines.numbers[count++] = nextLine;
      at = newline + 1;
    }
    lines.count = count;
    lines.nextLine = nextLine;
    return at;
  }

  finish(lines: Lines): void {
    for (const [nested, ...literals] of this.routes.values()) {
      for (const { met, column } of literals) {
        if (!met || !column) continue;
        for (let i = 0; i < lines.count; i++) if (column.kinds[i] !== MISSING) nested.column?.copy(i, column);
      }
    }
  }

  row(text: string): Row {
    return parseJson(text) as Row;
  }

  /** Returns the position of the event's newline, or -1. One loop turn reads a value and the key after it. */
  private scanEvent(i: number, start: number, end: number): number {
    const { bytes, view, element, holders } = this;
    if (bytes[start] !== OPEN_OBJECT) return this.refuse('not a JSON object');
    let at = start;
    let key = this.rootKey;
    let depth = 0;
    for (;;) {
      const column = key.column;
      // A repeated key replaces all that the first one held.
      if (key.columnsBelow !== undefined) clear(key.columnsBelow, i);
      const from = at;
      const byte = bytes[at];
      let atFirstMember = false;

      if (byte === QUOTE) {
        at = skipPlainText(view, at + 1);
        if (bytes[at] === QUOTE) {
          if (column !== undefined) {
            column.kinds[i] = TEXT;
            column.starts[i] = from + 1;
            column.ends[i] = at;
          }
          at++;
        } else {
          at = skipString(bytes, view, at);
          if (at < 0) return this.invalid('string', from - start);
          if (column !== undefined) this.box(column, i, from, at);
        }
      } else if ((byte - ZERO) >>> 0 < 10 || byte === MINUS) {
        const digits = byte === MINUS ? at + 1 : at;
        at = skipDigits(view, digits);
        if (at === digits || (bytes[digits] === ZERO && at > digits + 1)) return this.invalid('number', from - start);
        if (bytes[at] === DOT) at = skipFraction(view, at);
        if (at < 0) return this.invalid('number', from - start);
        if ((bytes[at] | 32) === LETTER_E || at - from > ALWAYS_FINITE_DIGITS) {
          at = this.skipLargeNumber(from, at, from - start);
          if (at < 0) return at;
        }
        if (column !== undefined) {
          const number = readDigits(bytes, from, at);
          column.kinds[i] = NUMBER;
          column.numbers[i] = number;
          column.starts[i] = from;
          column.ends[i] = at;
          if (Math.abs(number) > Number.MAX_SAFE_INTEGER) this.box(column, i, from, at);
        }
      } else if (byte === OPEN_OBJECT || byte === OPEN_ARRAY) {
        if (depth === LIMITS.nesting) return this.refuse(`nested more than ${LIMITS.nesting} levels deep`);
        holders[depth] = key;
        this.openedAt[depth++] = at++;
        key = byte === OPEN_ARRAY ? element : (key.opening ?? openingOf(key));
        atFirstMember = bytes[skipSpace(bytes, at)] !== byte + 2;
      } else if (isSpace(byte)) {
        at++;
        continue;
      } else {
        const word = view.getInt32(at, true);
        const isFalse = byte === 102 && view.getInt32(at + 1, true) === ALSE;
        if (word !== TRUE && word !== NULL && !isFalse) return this.invalid('value', from - start);
        at += isFalse ? 5 : 4;
        column?.set(i, word === NULL ? null : !isFalse);
      }

      while (!atFirstMember) {
        const mark = bytes[at++];
        if (mark === COMMA) break;
        if (mark === (key === element ? CLOSE_ARRAY : CLOSE_OBJECT)) {
          if (--depth === 0) {
            at = skipSpace(bytes, at);
            return bytes[at] === NEWLINE ? at : this.invalid('text after the object', at - start);
          }
          key = holders[depth];
          if (key.column !== undefined) this.box(key.column, i, this.openedAt[depth], at);
        } else if (!isSpace(mark)) {
          return this.invalid(mark === NEWLINE ? 'end of line' : 'separator', at - 1 - start);
        }
      }
      if (key === element) continue;

      const guess = key.next;
      if (guess.isAt(view, at, end)) {
        at += guess.length;
        key = guess;
      } else {
        const found = this.book.find(key.scope, bytes, view, at);
        if (found === undefined) return this.invalid('key', at - start);
        at = this.book.valueAt;
        key.next = found;
        key = found;
      }
    }
  }

  /** Takes the exponent, if any, and refuses what `JSON.parse` would turn into Infinity. */
  private skipLargeNumber(from: number, at: number, offset: number): number {
    const end = (this.bytes[at] | 32) === LETTER_E ? skipExponent(this.bytes, this.view, at) : at;
    if (end < 0) return this.invalid('number', offset);
    const fits = Number.isFinite(readDigits(this.bytes, from, end));
    return fits ? end : this.refuse(`the number at byte ${offset + 1} is beyond the limit of 1.8e308`);
  }

  private box(column: Column, i: number, start: number, end: number): void {
    column.set(i, parseJson(this.bytes.toString('utf8', start, end)));
  }

  private invalid(what: string, offset: number): number {
    return this.refuse(`not valid JSON: bad ${what} at byte ${offset + 1}`);
  }

  private refuse(reason: string): number {
    this.fault = reason;
    return -1;
  }
}

function openingOf(key: Key): Key {
  key.opening = new Key(key.field, IGNORED);
  return key.opening;
}

function clear(columns: Column[], i: number): void {
  for (let at = 0; at < columns.length; at++) columns[at].kinds[i] = MISSING;
}
