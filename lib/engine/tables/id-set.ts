import { mix } from './hash.ts';

/** A set of non-negative 32-bit integers, by open addressing. */
export class IdSet {
  size = 0;
  /** Each id plus one. */
  private slots = new Int32Array(8);

  add(id: number): void {
    const slots = this.slots;
    const mask = slots.length - 1;
    for (let slot = mix(id) & mask; slots[slot] !== id + 1; slot = (slot + 1) & mask) {
      if (slots[slot] !== 0) continue;
      slots[slot] = id + 1;
      if (++this.size * 2 > mask) this.resize(slots.length * (slots.length < 65_536 ? 4 : 2));
      return;
    }
  }

  addAll(other: IdSet): void {
    // Filling a smaller table in a larger one's slot order would pile the ids into one long run.
    if (this.slots.length < other.slots.length) this.resize(other.slots.length);
    this.addSlots(other.slots);
  }

  ids(): number[] {
    const ids: number[] = [];
    for (const stored of this.slots) if (stored !== 0) ids.push(stored - 1);
    return ids;
  }

  private addSlots(slots: Int32Array): void {
    for (let slot = 0; slot < slots.length; slot++) if (slots[slot] !== 0) this.add(slots[slot] - 1);
  }

  private resize(length: number): void {
    const old = this.slots;
    this.slots = new Int32Array(length);
    this.size = 0;
    this.addSlots(old);
  }
}
