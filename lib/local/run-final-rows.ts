import { byTimeAndArrival } from '../engine/held-rows.ts';
import { type Item, itemId, type Rows } from '../engine/items.ts';

/** Holds an output's rows for as long as a straggler could still revise or withdraw them. */
export class RevisableRows {
  private readonly held = new Map<string, Item>();

  constructor(private readonly latenessMs: number) {}

  apply({ change, items }: Rows): void {
    for (const item of items) {
      if (change === 'retract') this.held.delete(itemId(item));
      else this.held.set(itemId(item), item);
    }
  }

  /** Rows come roughly in time order, so the search ends at the first that must stay. */
  release(watermark: number): Item[] {
    const final: Item[] = [];
    for (const [id, item] of this.held) {
      const windowEnd = item.time + 1;
      if (windowEnd + this.latenessMs + 1 >= watermark) break;
      this.held.delete(id);
      final.push(item);
    }
    return final.sort(byTimeAndArrival);
  }
}
