import { printsAsLargeInteger, simplest } from '../../core/numbers.ts';
import { isNumeric, type Value } from '../../core/values.ts';
import type { Column } from '../../decode/column.ts';
import { PADDING } from '../../decode/input.ts';
import { NULL, NUMBER, TEXT } from '../../decode/kinds.ts';
import { withRoom } from './arrays.ts';
import { hashBytes, lastBytes } from './hash.ts';
import { Identity, NOT_TEXT } from './identity.ts';
import { PairTable } from './pair-table.ts';

export const NULL_ID = 0;

const double = new Float64Array(1);
const halves = new Int32Array(double.buffer);
/** The high half of a NaN, which no number in a column has. */
const SMALL_INTEGER = 0x7ff80001;

/** Gives each distinct value a dense id. Text is interned by its bytes, so a known key costs no string. */
export class Dictionary {
  size = 1;
  private readonly identity = new Identity();
  private readonly byNumber = new PairTable();
  /** Per slot: a hash of the bytes, and the id. */
  private slots = new Int32Array(16 * 2);
  private filledSlots = 0;
  private arena = Buffer.alloc(64);
  private arenaView: DataView = new DataView(this.arena.buffer, this.arena.byteOffset);
  /** The bytes of an id end where those of the next start. A number has none. */
  private starts = new Int32Array(8);
  private numbers = new Float64Array(8).fill(Number.NaN);
  private readonly others = new Map<number, Value>();

  idOfCell(column: Column, i: number): number {
    const kind = column.kinds[i];
    if (kind === NUMBER) return this.idOfNumber(column.numbers[i]);
    if (kind <= NULL) return NULL_ID;
    if (kind !== TEXT) return this.idOf(column.values[i]);
    this.identity.ofCell(column, i);
    return this.idOfIdentity();
  }

  idOf(given: Value): number {
    const value = isNumeric(given) ? simplest(given) : given;
    if (value === null) return NULL_ID;
    if (typeof value === 'number') return this.idOfNumber(value);
    this.identity.ofValue(value);
    const known = this.size;
    const id = this.idOfIdentity();
    if (id === known && value !== '' && this.arena[this.starts[id]] === NOT_TEXT) this.others.set(id, value);
    return id;
  }

  valueAt(id: number): Value {
    if (id === NULL_ID) return null;
    if (!Number.isNaN(this.numbers[id])) return this.numbers[id];
    return this.others.get(id) ?? this.arena.toString('utf8', this.starts[id], this.starts[id + 1]);
  }

  private idOfNumber(number: number): number {
    let low = number | 0;
    let high = SMALL_INTEGER;
    if (low !== number) {
      if (printsAsLargeInteger(number)) return this.idOf(number);
      double[0] = number;
      low = halves[0];
      high = halves[1];
    }
    const known = this.byNumber.get(high, low);
    if (known >= 0) return known;
    const id = this.append(0);
    this.numbers[id] = number + 0;
    this.byNumber.add(high, low, id);
    return id;
  }

  private idOfIdentity(): number {
    const { view, start, end } = this.identity;
    const hash = hashBytes(view, start, end, 0);
    const slots = this.slots;
    const mask = slots.length - 2;
    let slot = (hash << 1) & mask;
    for (; slots[slot + 1] !== 0; slot = (slot + 2) & mask) {
      if (slots[slot] === hash && this.holds(slots[slot + 1], view, start, end)) return slots[slot + 1];
    }
    return this.intern(slot, hash);
  }

  private holds(id: number, view: DataView, start: number, end: number): boolean {
    const arena = this.arenaView;
    const own = this.starts[id] - start;
    if (this.starts[id + 1] !== own + end) return false;
    let at = start;
    for (; at + 4 <= end; at += 4) if (view.getInt32(at, true) !== arena.getInt32(own + at, true)) return false;
    return lastBytes(view, at, end) === lastBytes(arena, own + at, own + end);
  }

  private intern(slot: number, hash: number): number {
    const { view, start, end } = this.identity;
    const id = this.append(end - start);
    const own = this.starts[id] - start;
    if (own + end + PADDING > this.arena.length) {
      this.arena = Buffer.concat([this.arena], (own + end + PADDING) * 2);
      this.arenaView = new DataView(this.arena.buffer, this.arena.byteOffset);
    }
    for (let at = start; at < end; at += 4) this.arenaView.setInt32(own + at, view.getInt32(at, true), true);
    this.slots[slot] = hash;
    this.slots[slot + 1] = id;
    if (++this.filledSlots * 4 > this.slots.length) this.grow();
    return id;
  }

  private append(byteLength: number): number {
    const id = this.size++;
    this.starts = withRoom(this.starts, id + 2);
    this.numbers = withRoom(this.numbers, id + 1, Number.NaN);
    this.starts[id + 1] = this.starts[id] + byteLength;
    return id;
  }

  private grow(): void {
    const old = this.slots;
    const slots = new Int32Array(old.length * 2);
    const mask = slots.length - 2;
    for (let at = 0; at < old.length; at += 2) {
      if (old[at + 1] === 0) continue;
      let slot = (old[at] << 1) & mask;
      while (slots[slot + 1] !== 0) slot = (slot + 2) & mask;
      slots[slot] = old[at];
      slots[slot + 1] = old[at + 1];
    }
    this.slots = slots;
  }
}
