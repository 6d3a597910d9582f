import FlatQueue from 'flatqueue';
import type { Stored } from '../../core/stored.ts';
import type { Window } from '../../core/time.ts';
import { loadHeldRow, storeHeldRow } from '../held-rows.ts';
import { Item } from '../items.ts';
import type { View } from '../stages/frame.ts';
import { RowStore } from '../tables/row-store.ts';

/** Rows are kept in buckets this long, and only a bucket that is due is sorted. */
const BUCKET_MS = 16;

/** Holds rows until the watermark passes them, and gives them back in order of time and arrival. */
export class WaitingRoom {
  size = 0;
  private readonly store = new RowStore();
  private readonly buckets = new Map<number, number[]>();
  private readonly due = new FlatQueue<number>();
  /** For rows that a node made. */
  private readonly origins = new Map<number, { window: Window | undefined; group: string }>();

  /** Most of what it stores has been released, and a copy would free that. */
  get isMostlyEmpty(): boolean {
    return this.store.size > this.size * 4 + 4096;
  }

  add(view: View, i: number): void {
    this.seat(this.store.add(view, i), view.frame.window(i), view.frame.group(i));
  }

  *release(watermark: number): Iterable<Item[]> {
    const { store } = this;
    for (let index = this.due.peek(); index !== undefined && index * BUCKET_MS < watermark; index = this.due.peek()) {
      const bucket = store.sort(this.buckets.get(index) as number[]);
      const passed = bucket.splice(0, bucket.findLastIndex((row) => store.timeOf(row) < watermark) + 1);
      this.size -= passed.length;
      yield passed.map((row) => this.item(row));
      if (bucket.length) return;
      this.buckets.delete(index);
      this.due.pop();
    }
  }

  save(): Stored {
    return [...this.buckets.values()].flat().map((row) => {
      const item = this.item(row);
      return [storeHeldRow(item), item.window?.start ?? null, item.group ?? null];
    });
  }

  load(stored: Stored): void {
    for (const [saved, start, group] of stored as [Stored, number | null, string | null][]) {
      const row = loadHeldRow(saved);
      this.seat(this.store.put(row), start === null ? undefined : { start, end: row.time + 1 }, group ?? undefined);
    }
  }

  private seat(row: number, window: Window | undefined, group: string | undefined): void {
    if (group !== undefined) this.origins.set(row, { window, group });
    const index = Math.floor(this.store.timeOf(row) / BUCKET_MS);
    const bucket = this.buckets.get(index);
    if (bucket) bucket.push(row);
    else {
      this.buckets.set(index, [row]);
      this.due.push(index, index);
    }
    this.size++;
  }

  private item(row: number): Item {
    const { store } = this;
    const origin = this.origins.size ? this.origins.get(row) : undefined;
    return new Item(store.held(row), store.timeOf(row), store.orderOf(row), origin?.window, origin?.group);
  }
}
