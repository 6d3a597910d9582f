import FlatQueue from 'flatqueue';
import type { Stored } from '../../core/stored.ts';
import { byTimeAndArrival, loadHeldRow, storeHeldRow } from '../folds/held-rows.ts';
import { Item } from '../items.ts';

/** Rows are kept in buckets this long, and only a bucket that is due is sorted. */
const BUCKET_MS = 256;

/** Holds rows until the watermark passes them, and gives them back in order of time and arrival. */
export class WaitingRoom {
  size = 0;
  private readonly buckets = new Map<number, Item[]>();
  private readonly due = new FlatQueue<number>();

  add(item: Item): void {
    const index = Math.floor(item.time / BUCKET_MS);
    const bucket = this.buckets.get(index);
    if (bucket) bucket.push(item);
    else {
      this.buckets.set(index, [item]);
      this.due.push(index, index);
    }
    this.size++;
  }

  *release(watermark: number): Iterable<Item[]> {
    for (let index = this.due.peek(); index !== undefined && index * BUCKET_MS < watermark; index = this.due.peek()) {
      const bucket = (this.buckets.get(index) as Item[]).sort(byTimeAndArrival);
      const passed = bucket.splice(0, bucket.findLastIndex(({ time }) => time < watermark) + 1);
      this.size -= passed.length;
      yield passed;
      if (bucket.length) return;
      this.buckets.delete(index);
      this.due.pop();
    }
  }

  save(): Stored {
    return [...this.buckets.values()]
      .flat()
      .map((item) => [storeHeldRow(item), item.window?.start ?? null, item.group ?? null]);
  }

  load(stored: Stored): void {
    for (const [row, start, group] of stored as [Stored, number | null, string | null][]) {
      const { held, time, order } = loadHeldRow(row);
      this.add(new Item(held, time, order, start === null ? undefined : { start, end: time + 1 }, group ?? undefined));
    }
  }
}
