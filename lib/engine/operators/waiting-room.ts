import FlatQueue from 'flatqueue';
import type { Stored } from '../../core/stored.ts';
import type { Window } from '../../core/time.ts';
import { BATCH_SIZE } from '../../decode/column.ts';
import { loadHeldRow, storeHeldRow } from '../held-rows.ts';
import { Item } from '../items.ts';
import type { Picks, View } from '../stages/frame.ts';
import { RowStore } from '../tables/row-store.ts';

/** Rows are kept in buckets this long, and only a bucket that is due is sorted. */
const BUCKET_MS = 64;
const added = new Int32Array(BATCH_SIZE);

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

  add(view: View, picks: Picks): void {
    const { frame } = view;
    this.store.add(view, picks, added);
    for (let n = 0; n < picks.size; n++) this.seat(added[n], frame.window(picks.rows[n]), frame.group(picks.rows[n]));
  }

  *release(watermark: number): Iterable<Item[]> {
    const { store } = this;
    for (let index = this.due.peek(); index !== undefined && index * BUCKET_MS < watermark; index = this.due.peek()) {
      const bucket = store.sort(this.byTime(this.buckets.get(index) as number[], index * BUCKET_MS));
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

  /** A stable counting sort, in place. Rows are mostly added as they arrive, which leaves little for a comparison sort. */
  private byTime(bucket: number[], start: number): number[] {
    if (bucket.length < BUCKET_MS) return bucket;
    const [rows, offsets] = [bucket.slice(), bucket.map((row) => (this.store.timeOf(row) - start) | 0)];
    const places = new Int32Array(BUCKET_MS + 1);
    for (const offset of offsets) places[offset + 1]++;
    for (let offset = 1; offset < BUCKET_MS; offset++) places[offset] += places[offset - 1];
    for (let at = 0; at < rows.length; at++) bucket[places[offsets[at]]++] = rows[at];
    return bucket;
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
