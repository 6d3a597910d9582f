import { COLON, QUOTE } from './bytes.ts';
import { Column } from './column.ts';
import { skipSpace, skipString } from './json-tokens.ts';
import { unescaped } from './text-cache.ts';

const SLOTS = 8192;
const START_BITS = 8;
const MOST_KEYS = 2048;
const LONGEST_KEY = 256;
const UNMATCHABLE = 1 << 28;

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

/** One spelling of a key: the bytes from the end of the value before, or from the `{`, up to its own value. */
export class Key {
  length = UNMATCHABLE;
  /** Its first, second and last four bytes, which may overlap, and the rest four at a time. */
  head = 0;
  tail = 0;
  neck = 0;
  neckAt = 0;
  middle: number[] = [];
  /** The key that followed last time. */
  next: Key = this;
  /** Stands before the first key of this key's object. */
  opening: Key | undefined = undefined;
  /** The next of at most four keys that start alike. */
  alike: Key | undefined = undefined;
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
    // Until something has followed it, its guess must match nothing, least of all its own `{`.
    this.next = new Key(this.scope, IGNORED);
    this.length = length;
    this.head = view.getInt32(at, true);
    this.tail = view.getInt32(at + length - 4, true);
    this.neckAt = Math.min(4, length - 4);
    this.neck = view.getInt32(at + this.neckAt, true);
    for (let offset = 8; offset < length - 4; offset += 4) this.middle.push(view.getInt32(at + offset, true));
  }

  isAt(view: DataView, at: number, end: number): boolean {
    const length = this.length;
    const last = (at + length - 4) | 0;
    if (view.getInt32(at, true) !== this.head || last > end || view.getInt32(last, true) !== this.tail) return false;
    return view.getInt32((at + this.neckAt) | 0, true) === this.neck && (length <= 12 || this.middleIsAt(view, at + 8));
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
  private readonly byStart: (Key | undefined)[] = new Array(1 << START_BITS).fill(undefined);
  private readonly unspelled = new Map<number, Key>();
  private learned = 0;

  /** A second guess, for events whose keys come in changing order: the keys that start like this one. */
  guess(scope: Field, view: DataView, at: number, end: number): Key | undefined {
    let key = this.byStart[startSlot(view, at)];
    while (key !== undefined && !(key.scope === scope && key.isAt(view, at, end))) key = key.alike;
    return key;
  }

  /** The key after the `,` or `{` at `mark`, spelled from `at`. Undefined if no valid key is there. */
  find(scope: Field, bytes: Buffer, view: DataView, at: number, mark: number): Key | undefined {
    const quote = skipSpace(view, mark + 1);
    const afterName = view.getUint8(quote) === QUOTE ? skipString(view, quote + 1) : -1;
    if (afterName < 0) return undefined;
    const colon = skipSpace(view, afterName);
    if (view.getUint8(colon) !== COLON) return undefined;
    const end = skipSpace(view, colon + 1);
    const length = end - at;
    this.valueAt = end;

    let slot = -1;
    if (length <= LONGEST_KEY) {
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
    const start = startSlot(view, at);
    if (!this.byStart[start]?.alike?.alike?.alike) [key.alike, this.byStart[start]] = [this.byStart[start], key];
    return key;
  }

  private withoutSpelling(scope: Field, field: Field): Key {
    const id = field === IGNORED ? ~scope.id : field.id;
    const key = this.unspelled.get(id) ?? new Key(scope, field);
    this.unspelled.set(id, key);
    return key;
  }
}

function startSlot(view: DataView, at: number): number {
  return Math.imul(view.getInt32(at + 1, true) ^ view.getUint8(at), 0x9e3779b1) >>> (32 - START_BITS);
}

function fieldNamed(scope: Field, bytes: Buffer, start: number, end: number): Field {
  if (!scope.children.size) return IGNORED;
  const field = scope.children.get(unescaped(bytes, start, end));
  if (field) field.met = true;
  return field ?? IGNORED;
}
