import { viewOf } from '../../decode/bytes.ts';
import { PADDING } from '../../decode/input.ts';
import { withRoom } from './arrays.ts';
import { hashBytes, lastBytes } from './hash.ts';

const ABSENT = 0;
const INLINE_BYTES = 12;
/** For each length, three words whose bytes past that length are all ones. */
const FILLERS = new Int32Array(
  Uint8Array.from({ length: (INLINE_BYTES + 1) * INLINE_BYTES }, (_, at) =>
    at % INLINE_BYTES < Math.floor(at / INLINE_BYTES) ? 0 : 0xff,
  ).buffer,
);
/** The first word of a longer key's slot. No UTF-8 has these bytes, and no key ends in 0xff. */
const LONG = 0xfefefefe | 0;

/**
 * Maps byte strings to positive ids, by open addressing. A short key lies in its slot, so that finding it takes one
 * cache line and no loop.
 */
export class ByteTable {
  size = 0;
  /** Per slot: a short key's three words, or LONG, a hash and an entry; then the id. */
  private slots = new Int32Array(16 * 4);
  private shift = 28;
  private arena = Buffer.alloc(64);
  private arenaView = viewOf(this.arena);
  /** The bytes of an entry end where those of the next start. */
  private starts = new Int32Array(8);

  /** The key's id, which is `newId` if it was absent. It is then entry `size - 1`. */
  getOrAdd(view: DataView, start: number, end: number, newId: number): number {
    if (end - start > INLINE_BYTES) return this.getOrAddLong(view, start, end, newId);
    const filler = (end - start) * 3;
    const a = view.getInt32(start, true) | FILLERS[filler];
    const b = view.getInt32(start + 4, true) | FILLERS[filler + 1];
    const c = view.getInt32(start + 8, true) | FILLERS[filler + 2];
    const slots = this.slots;
    let at = this.home(a, b, c);
    for (; slots[at + 3] !== 0; at = (at + 4) & (slots.length - 1)) {
      if (((slots[at] ^ a) | (slots[at + 1] ^ b) | (slots[at + 2] ^ c)) === 0) return slots[at + 3];
    }
    if (newId === ABSENT) return ABSENT;
    this.keep(view, start, end);
    return this.fill(at, a, b, c, newId);
  }

  /** The key's id, or 0. */
  get(view: DataView, start: number, end: number): number {
    return this.getOrAdd(view, start, end, ABSENT);
  }

  bytesOf(entry: number): Buffer {
    return this.arena.subarray(this.starts[entry], this.starts[entry + 1]);
  }

  /** Of two entries' bytes. */
  compare(a: number, b: number): number {
    const { arena, starts } = this;
    return arena.compare(arena, starts[b], starts[b + 1], starts[a], starts[a + 1]);
  }

  textOf(entry: number): string {
    return this.arena.toString('utf8', this.starts[entry], this.starts[entry + 1]);
  }

  private getOrAddLong(view: DataView, start: number, end: number, newId: number): number {
    const hash = hashBytes(view, start, end, 0);
    const slots = this.slots;
    let at = this.home(LONG, hash, 0);
    for (; slots[at + 3] !== 0; at = (at + 4) & (slots.length - 1)) {
      if (slots[at + 1] === hash && slots[at] === LONG && this.holds(slots[at + 2], view, start, end))
        return slots[at + 3];
    }
    if (newId === ABSENT) return ABSENT;
    this.keep(view, start, end);
    return this.fill(at, LONG, hash, this.size - 1, newId);
  }

  private home(a: number, b: number, c: number): number {
    const mixed =
      Math.imul(a, 0x85ebca6b) ^ Math.imul(b ^ (b >>> 15), 0xc2b2ae35) ^ Math.imul(c ^ (c >>> 17), 0x27d4eb2f);
    return (Math.imul(mixed ^ (mixed >>> 15), 0x9e3779b1) >>> this.shift) << 2;
  }

  private holds(entry: number, view: DataView, start: number, end: number): boolean {
    const arena = this.arenaView;
    const own = this.starts[entry] - start;
    if (this.starts[entry + 1] !== own + end) return false;
    let at = start;
    for (; at + 4 <= end; at += 4) if (view.getInt32(at, true) !== arena.getInt32(own + at, true)) return false;
    return lastBytes(view, at, end) === lastBytes(arena, own + at, own + end);
  }

  private keep(view: DataView, start: number, end: number): void {
    const own = this.starts[this.size++] - start;
    this.starts = withRoom(this.starts, this.size + 1);
    this.starts[this.size] = own + end;
    if (own + end + PADDING > this.arena.length) {
      this.arena = Buffer.concat([this.arena], (own + end + PADDING) * 2);
      this.arenaView = viewOf(this.arena);
    }
    for (let at = start; at < end; at += 4) this.arenaView.setInt32(own + at, view.getInt32(at, true), true);
  }

  private fill(at: number, a: number, b: number, c: number, id: number): number {
    const slots = this.slots;
    slots[at] = a;
    slots[at + 1] = b;
    slots[at + 2] = c;
    slots[at + 3] = id;
    // Probes that go on cost more than cache misses do, until the table outgrows the cache.
    if (this.size * (this.size < 4096 ? 32 : 8) > slots.length) this.grow();
    return id;
  }

  private grow(): void {
    const old = this.slots;
    const slots = new Int32Array(old.length * 2);
    this.slots = slots;
    this.shift--;
    for (let from = 0; from < old.length; from += 4) {
      if (old[from + 3] === 0) continue;
      let at = this.home(old[from], old[from + 1], old[from] === LONG ? 0 : old[from + 2]);
      while (slots[at + 3] !== 0) at = (at + 4) & (slots.length - 1);
      for (let word = 0; word < 4; word++) slots[at + word] = old[from + word];
    }
  }
}
