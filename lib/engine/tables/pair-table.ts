/** Maps pairs of 32-bit integers to non-negative ones, by open addressing. Nothing is ever removed. */
export class PairTable {
  /** Per slot: a, b, and the value plus one. */
  private slots = new Int32Array(16 * 3);
  private mask = 15;
  private shift = 28;
  private size = 0;

  /** -1 if absent. */
  get(a: number, b: number): number {
    const { slots, mask } = this;
    for (let slot = this.home(a, b); ; slot = (slot + 1) & mask) {
      const at = slot * 3;
      const stored = slots[at + 2];
      if (stored === 0 || (slots[at] === a && slots[at + 1] === b)) return stored - 1;
    }
  }

  /** The pair must be absent. */
  add(a: number, b: number, value: number): void {
    if (++this.size * 2 > this.mask) this.grow();
    this.place(a, b, value + 1);
  }

  /** Multiplying by the golden ratio spreads a run of `b`s so evenly that they hardly ever collide. */
  private home(a: number, b: number): number {
    return Math.imul(Math.imul(a ^ (a >>> 16), 0x85ebca6b) + b, 0x9e3779b1) >>> this.shift;
  }

  private place(a: number, b: number, stored: number): void {
    const { slots, mask } = this;
    let slot = this.home(a, b);
    while (slots[slot * 3 + 2] !== 0) slot = (slot + 1) & mask;
    slots[slot * 3] = a;
    slots[slot * 3 + 1] = b;
    slots[slot * 3 + 2] = stored;
  }

  private grow(): void {
    const old = this.slots;
    this.slots = new Int32Array(old.length * 2);
    this.mask = this.mask * 2 + 1;
    this.shift--;
    for (let at = 0; at < old.length; at += 3) if (old[at + 2] !== 0) this.place(old[at], old[at + 1], old[at + 2]);
  }
}
