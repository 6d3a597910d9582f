import { mix } from './hash.ts';

const NO_BITS = new Int32Array(0);
/** A bit for each possible id is no larger than a hash table while one in this many is present. */
const SPARSEST_BITS = 128;

/** A set of non-negative 32-bit integers: a bit for each low one, and open addressing for the rest. */
export class IdSet {
  size = 0;
  private bits = NO_BITS;
  /** Each id plus one. */
  private slots = new Int32Array(8);
  private hashed = 0;

  add(id: number): void {
    const { bits } = this;
    const word = id >> 5;
    if (word >= bits.length) this.addHashed(id);
    else {
      this.size += (~bits[word] >>> id) & 1;
      bits[word] |= 1 << id;
    }
  }

  addAll(other: IdSet): void {
    // Filling a smaller table in a larger one's slot order would pile the ids into one long run.
    if (this.slots.length < other.slots.length) this.rebuild(this.bits.length, other.slots.length);
    for (const id of other.ids()) this.add(id);
  }

  ids(): number[] {
    const ids = this.hashedIds();
    for (let word = 0; word < this.bits.length; word++) {
      for (let rest = this.bits[word]; rest !== 0; rest &= rest - 1)
        ids.push(word * 32 + 31 - Math.clz32(rest & -rest));
    }
    return ids;
  }

  private addHashed(id: number): void {
    const slots = this.slots;
    const mask = slots.length - 1;
    for (let slot = mix(id) & mask; slots[slot] !== id + 1; slot = (slot + 1) & mask) {
      if (slots[slot] !== 0) continue;
      slots[slot] = id + 1;
      this.size++;
      if (++this.hashed * 2 > mask) this.grow();
      return;
    }
  }

  private grow(): void {
    const highest = this.slots.reduce((most, stored) => Math.max(most, stored));
    if (highest > this.size * SPARSEST_BITS) this.rebuild(this.bits.length, this.slots.length * 2);
    else this.rebuild(Math.max((highest >> 5) + 1, Math.ceil(this.bits.length * 1.5)), 8);
  }

  private rebuild(words: number, slots: number): void {
    const ids = this.hashedIds();
    if (words > this.bits.length) {
      const bits = new Int32Array(words);
      bits.set(this.bits);
      this.bits = bits;
    }
    this.slots = new Int32Array(slots);
    this.size -= ids.length;
    this.hashed = 0;
    for (const id of ids) this.add(id);
  }

  private hashedIds(): number[] {
    const ids: number[] = [];
    for (const stored of this.slots) if (stored !== 0) ids.push(stored - 1);
    return ids;
  }
}
