import { Column } from './column.ts';
import { skipSpace, skipString } from './json-tokens.ts';
import { cachedText } from './text-cache.ts';

const QUOTE = 34;
const COLON = 58;
const SLOTS = 8192;
const MOST_KEYS = 2048;
const LONGEST_KEY = 256;
const UNMATCHABLE = 1 << 29;

let scopes = 0;

/** A place in an event, with the columns that are wanted at it and below it. */
export class Field {
  readonly id = scopes++;
  readonly children = new Map<string, Field>();
  readonly columnsBelow: Column[] = [];
  column: Column | undefined = undefined;
  /** Some event has had a key for it. */
  met = false;

  want(route: string[]): Field {
    const column = new Column();
    let field: Field = this;
    for (const name of route) {
      if (field !== this) field.columnsBelow.push(column);
      const child = field.children.get(name) ?? new Field();
      field.children.set(name, child);
      field = child;
    }
    field.column = column;
    return field;
  }
}

/** Where nothing is wanted. */
export const IGNORED = new Field();

/** One spelling of a key: the bytes from after `{` or `,` up to its value, spaces and colon included. */
export class Key {
  length = UNMATCHABLE;
  /** Its first, second and last four bytes, which may overlap. */
  head = 0;
  neck = 0;
  neckAt = 0;
  tail = 0;
  /** The bytes between neck and tail, four at a time. */
  middle: number[] = [];
  /** The key that followed last time. */
  next: Key = this;
  /** Stands before the first key of this key's object. */
  opening: Key | undefined = undefined;
  readonly column: Column | undefined;
  readonly columnsBelow: Column[] | undefined;

  constructor(
    readonly scope: Field,
    readonly field: Field,
  ) {
    this.column = field.column;
    this.columnsBelow = field.columnsBelow.length ? field.columnsBelow : undefined;
  }

  spell(view: DataView, at: number, length: number): void {
    this.length = length;
    this.neckAt = Math.min(4, length - 4);
    this.head = view.getInt32(at, true);
    this.neck = view.getInt32(at + this.neckAt, true);
    this.tail = view.getInt32(at + length - 4, true);
    for (let offset = 8; offset < length - 4; offset += 4) this.middle.push(view.getInt32(at + offset, true));
  }

  isAt(view: DataView, at: number, end: number): boolean {
    const length = this.length;
    if (length > end - at) return false;
    const differences =
      (view.getInt32(at, true) ^ this.head) |
      (view.getInt32(at + this.neckAt, true) ^ this.neck) |
      (view.getInt32(at + length - 4, true) ^ this.tail);
    return differences === 0 && (length <= 12 || this.middleIsAt(view, at + 8));
  }

  private middleIsAt(view: DataView, at: number): boolean {
    const middle = this.middle;
    for (let i = 0; i < middle.length; i++) if (view.getInt32(at + i * 4, true) !== middle[i]) return false;
    return true;
  }
}

/** Finds the keys that were not guessed, and learns a bounded number of spellings. */
export class KeyBook {
  /** Where the value of the key last found starts. */
  valueAt = 0;
  private readonly slots: (Key | undefined)[] = new Array(SLOTS).fill(undefined);
  private readonly unspelled = new Map<number, Key>();
  private learned = 0;

  /** Undefined if no valid key is there. */
  find(scope: Field, bytes: Buffer, view: DataView, at: number): Key | undefined {
    const quote = skipSpace(bytes, at);
    const afterName = bytes[quote] === QUOTE ? skipString(bytes, view, quote + 1) : -1;
    if (afterName < 0) return undefined;
    const colon = skipSpace(bytes, afterName);
    if (bytes[colon] !== COLON) return undefined;
    const end = skipSpace(bytes, colon + 1);
    const length = end - at;
    this.valueAt = end;

    let slot = -1;
    if (length >= 4 && length <= LONGEST_KEY) {
      let hash = Math.imul(scope.id ^ view.getInt32(end - 4, true), 0x85ebca6b);
      for (let word = at; word < end - 4; word += 4) hash = Math.imul(hash ^ view.getInt32(word, true), 0x9e3779b1);
      for (slot = hash >>> 19; this.slots[slot]; slot = (slot + 1) & (SLOTS - 1)) {
        const known = this.slots[slot] as Key;
        if (known.scope === scope && known.length === length && known.isAt(view, at, end)) return known;
      }
    }
    const field = fieldNamed(scope, bytes, quote, afterName);
    if (slot < 0 || this.learned === MOST_KEYS) return this.withoutSpelling(scope, field);
    const key = new Key(scope, field);
    key.spell(view, at, length);
    this.slots[slot] = key;
    this.learned++;
    return key;
  }

  private withoutSpelling(scope: Field, field: Field): Key {
    const id = field === IGNORED ? ~scope.id : field.id;
    const key = this.unspelled.get(id) ?? new Key(scope, field);
    this.unspelled.set(id, key);
    return key;
  }
}

function fieldNamed(scope: Field, bytes: Buffer, start: number, end: number): Field {
  if (!scope.children.size) return IGNORED;
  const field = scope.children.get(JSON.parse(cachedText(bytes, start, end)));
  if (field) field.met = true;
  return field ?? IGNORED;
}
