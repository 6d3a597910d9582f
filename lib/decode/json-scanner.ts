import { parseJson } from '../core/json.ts';
import { LIMITS } from '../core/limits.ts';
import { parseNumber } from '../core/numbers.ts';
import type { Row } from '../core/values.ts';
import {
  CLOSE_BRACE,
  CLOSE_BRACKET,
  COMMA,
  DOT,
  isBlank,
  LOWER_E,
  MINUS,
  NEWLINE,
  OPEN_BRACE,
  OPEN_BRACKET,
  QUOTE,
  viewOf,
  ZERO,
} from './bytes.ts';
import { BATCH_SIZE, type Column } from './column.ts';
import { Field, IGNORED, Key, KeyBook } from './json-keys.ts';
import { readPlain, readWhole } from './json-number.ts';
import { skipDigits, skipExponent, skipFraction, skipPlainText, skipSpace, skipString } from './json-tokens.ts';
import { MISSING, TEXT } from './kinds.ts';
import type { Lines, Scanner } from './scanner.ts';
import { unescaped } from './text-cache.ts';

/** Four letters as a little-endian word. */
const TRUE = 0x65757274;
const FALS = 0x736c6166;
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
  private eventStart = 0;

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
    if (bytes !== this.bytes) this.view = viewOf(bytes);
    this.bytes = bytes;
    for (const column of this.columns) {
      column.kinds.fill(MISSING);
      column.over(bytes, this.view);
    }
  }

  scan(lines: Lines, start: number, end: number): number {
    const { bytes, view } = this;
    let { count, nextLine } = lines;
    let at = start;
    for (; at < end && count < BATCH_SIZE; nextLine++) {
      const first = skipSpace(view, at);
      if (view.getUint8(first) === NEWLINE) {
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
    const { view, element, holders } = this;
    if (view.getUint8(start) !== OPEN_BRACE) return this.refuse('not a JSON object');
    // `| 0` keeps positions in integer registers.
    let at = start | 0;
    let key = this.rootKey;
    let depth = 0;
    this.eventStart = start;
    for (;;) {
      const column = key.column;
      // A repeated key replaces all that the first one held.
      if (key.columnsBelow !== undefined) clear(key.columnsBelow, i);
      const from = at;
      const byte = view.getUint8(at);
      let isOpening = false;

      if (byte === QUOTE) {
        at = skipPlainText(view, (at + 1) | 0);
        if (view.getUint8(at) !== QUOTE) {
          at = this.readEscaped(column, i, from, at) | 0;
          if (at < 0) return at;
        } else {
          if (column !== undefined) {
            column.kinds[i] = TEXT;
            column.starts[i] = from + 1;
            column.ends[i] = at;
          }
          at = (at + 1) | 0;
        }
      } else if ((byte - ZERO) >>> 0 < 10 || byte === MINUS) {
        const first = byte === MINUS ? (at + 1) | 0 : at;
        at = skipDigits(view, first);
        const length = (at - first) | 0;
        if (length === 0 || (length > 1 && (byte === MINUS ? view.getUint8(first) : byte) === ZERO)) {
          return this.invalid('number', from);
        }
        const after = view.getUint8(at);
        if (after === DOT || (after | 32) === LOWER_E || length > 15) {
          at = this.readRestOfNumber(column, i, from, at) | 0;
          if (at < 0) return at;
        } else if (column !== undefined) {
          const whole = readWhole(view, first, at);
          column.setDigits(i, byte === MINUS ? -whole : whole, from, at);
        }
      } else if (byte === OPEN_BRACE || byte === OPEN_BRACKET) {
        if (depth === this.openedAt.length) return this.refuse(`nested more than ${depth} levels deep`);
        holders[depth] = key;
        this.openedAt[depth++] = at;
        key = byte === OPEN_BRACKET ? element : (key.opening ?? openingOf(key));
        isOpening = true;
      } else {
        at = this.readWord(column, i, at) | 0;
        if (at < 0) return at;
        if (isBlank(byte)) continue;
      }

      for (;;) {
        const guess = key.next;
        if (guess.isAt(view, at, end)) {
          at = (at + guess.length) | 0;
          key = guess;
          break;
        }
        const markAt = skipSpace(view, isOpening ? at + 1 : at);
        const mark = view.getUint8(markAt);
        if (mark === (key === element ? CLOSE_BRACKET : CLOSE_BRACE)) {
          at = (markAt + 1) | 0;
          if (--depth === 0) {
            at = skipSpace(view, at);
            return view.getUint8(at) === NEWLINE ? at : this.invalid('text after the object', at);
          }
          key = holders[depth];
          isOpening = false;
          if (key.column !== undefined) this.box(key.column, i, this.openedAt[depth], at);
          continue;
        }
        if (!isOpening && mark !== COMMA) return this.invalid(mark === NEWLINE ? 'end of line' : 'separator', markAt);
        const separator = isOpening ? at : markAt;
        if (key === element) {
          at = (separator + 1) | 0;
          break;
        }
        const alike = this.book.guess(key.scope, view, at, end);
        const found = alike ?? this.book.find(key.scope, this.bytes, view, at, separator);
        if (found === undefined) return this.invalid('key', separator + 1);
        at = (alike === undefined ? this.book.valueAt : at + alike.length) | 0;
        key.next = found;
        key = found;
        break;
      }
    }
  }

  private readEscaped(column: Column | undefined, i: number, from: number, escapeAt: number): number {
    const end = skipString(this.view, escapeAt);
    if (end < 0) return this.invalid('string', from);
    column?.set(i, unescaped(this.bytes, from, end));
    return end;
  }

  /** From the end of a number's whole digits. It refuses what `JSON.parse` would turn into Infinity. */
  private readRestOfNumber(column: Column | undefined, i: number, from: number, point: number): number {
    const { view } = this;
    const plainEnd = view.getUint8(point) === DOT ? skipFraction(view, point) : point;
    const end = plainEnd >= 0 && (view.getUint8(plainEnd) | 32) === LOWER_E ? skipExponent(view, plainEnd) : plainEnd;
    if (end < 0) return this.invalid('number', from);
    if (column === undefined && end === plainEnd && point - from < 300) return end;
    const plain = end === plainEnd ? readPlain(view, from, point, end) : Number.NaN;
    const number = Number.isNaN(plain) ? parseNumber(this.bytes.toString('latin1', from, end)) : plain;
    if (number === undefined)
      return this.refuse(`the number at byte ${from - this.eventStart + 1} is beyond the limit of 1.8e308`);
    if (typeof number === 'bigint') column?.set(i, number);
    else column?.setDigits(i, number, from, end);
    return end;
  }

  /** `true`, `false`, `null`, or the space before a value. */
  private readWord(column: Column | undefined, i: number, at: number): number {
    const { view } = this;
    if (isBlank(view.getUint8(at))) return skipSpace(view, at);
    const word = view.getInt32(at, true);
    const isFalse = word === FALS && view.getUint8(at + 4) === LOWER_E;
    if (word !== TRUE && word !== NULL && !isFalse) return this.invalid('value', at);
    column?.set(i, word === NULL ? null : !isFalse);
    return at + (isFalse ? 5 : 4);
  }

  private box(column: Column, i: number, start: number, end: number): void {
    column.set(i, parseJson(this.bytes.toString('utf8', start, end)));
  }

  private invalid(what: string, at: number): number {
    return this.refuse(`not valid JSON: bad ${what} at byte ${at - this.eventStart + 1}`);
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
