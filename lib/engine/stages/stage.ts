import { type Change, type Emission, Item, type KeptEvent } from '../items.ts';
import { Frame, type Inlet, Picks, type View } from './frame.ts';

/** A frame and the inlets that its rows reach through stateless nodes. */
export abstract class Stage extends Frame {
  hasOutputs = false;
  protected readonly readers: { view: View; inlet: Inlet; live: Uint8Array }[] = [];
  private readonly picks = new Picks();
  private readonly outputs: { output: string; items: Item[] }[] = [];

  protected abstract keep(i: number, kind: KeptEvent['kind'], reason: string): KeptEvent;

  /** Readers are served in this order, so a `dedupe` is attached before the nodes behind it. */
  attach(view: View, inlet: Inlet): void {
    this.readers.push({ view, inlet, live: this.counted });
    for (const gate of view.gates) gate.behind.push(inlet);
  }

  /**
   * Called once every stateful reader is attached. Nodes built later can be changed in place, so what they reject
   * must not change what state holds.
   */
  sealState(): void {
    this.steps.push(() => this.counted.set(this.live));
  }

  attachOutput(view: View, output: string): void {
    const take = ({ rows, size }: Picks): void => {
      const items = new Array<Item>(size);
      for (let n = 0; n < size; n++) items[n] = this.item(rows[n], view);
      this.outputs.push({ output, items });
    };
    this.hasOutputs = true;
    const inlet: Inlet = { accept: take, retract: take, horizon: (time) => time, foldableFrom: () => Infinity };
    this.readers.push({ view, inlet, live: this.live });
  }

  protected item(i: number, view: View): Item {
    return new Item(view.hold(i), this.times[i], this.order(i), this.window(i), this.group(i));
  }

  protected begin(count: number): void {
    this.count = count;
    this.live.fill(1);
    this.rejected.clear();
    this.late.clear();
  }

  protected evaluate(): void {
    for (const step of this.steps) step();
  }

  /** Hands a stretch of the evaluated batch to every inlet. */
  protected deliver(from: number, to: number, change: Change): Emission[] {
    for (const { view, inlet, live } of this.readers) {
      if (!this.pick(view, live, from, to)) continue;
      if (change === 'retract') inlet.retract?.(this.picks);
      else inlet.accept(this.picks);
    }
    const emissions = this.outputs.splice(0).map((rows): Emission => ({ type: 'rows', change, ...rows }));
    if (change === 'retract' || this.rejected.size + this.late.size === 0) return emissions;
    const events: KeptEvent[] = [];
    for (let i = from; i < to; i++) {
      const [rejection, lateness] = [this.rejected.get(i), this.late.get(i)];
      if (rejection === undefined && lateness === undefined) continue;
      const isCountedElsewhere = this.counted[i] && this.readers.some(({ live }) => live === this.counted);
      const extent = isCountedElsewhere ? ' (the stateful nodes of other branches still had it)' : '';
      if (rejection !== undefined) events.push(this.keep(i, 'rejected', rejection + extent));
      if (lateness !== undefined) events.push(this.keep(i, 'late', lateness));
    }
    if (events.length) emissions.push({ type: 'kept', events });
    return emissions;
  }

  private pick({ mask, gates }: View, live: Uint8Array, from: number, to: number): number {
    const { picks } = this;
    const rows = picks.rows;
    let size = 0;
    for (let i = from; i < to; i++) {
      rows[size] = i;
      size += mask[i] & live[i];
    }
    for (const { open } of gates) {
      const candidates = size;
      size = 0;
      for (let n = 0; n < candidates; n++) if (open[rows[n]]) rows[size++] = rows[n];
    }
    picks.size = size;
    return size;
  }
}
