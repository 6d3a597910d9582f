import FlatQueue from 'flatqueue';
import type { Stored } from '../../core/stored.ts';
import { byTimeAndArrival, loadHeldRow, storeHeldRow } from '../held-rows.ts';
import { Item } from '../items.ts';
import type { Picks, View } from '../stages/frame.ts';
import { EventPile } from '../tables/event-pile.ts';
import { PageReader, PageWriter } from '../tables/pages.ts';

/** Rows are kept in buckets this long, and only a bucket that is due is sorted. */
const BUCKET_MS = 64;
/** A bucket with fewer rows is cheaper without a pile. */
const PILE_FROM = 8;

class Bucket {
  items: Item[] = [];
  /** Events that came after the items. */
  pile: EventPile | undefined = undefined;

  constructor(readonly start: number) {}
}

/** Holds rows until the watermark passes them, and gives them back in order of time and arrival. */
export class WaitingRoom {
  size = 0;
  /** By their distance from the first, since small integers are the cheapest keys. */
  private readonly buckets = new Map<number, Bucket>();
  private origin: number | undefined = undefined;
  private readonly due = new FlatQueue<Bucket>();
  private readonly lanes: string[] = [];
  private readonly laneNumbers = new Map<string, number>();

  add(view: View, { rows, size }: Picks): void {
    const { frame, verbatim } = view;
    for (let n = 0; n < size; n++) {
      const i = rows[n];
      const time = frame.times[i];
      const bucket = this.seat(time);
      if (verbatim && bucket.items.length >= PILE_FROM) {
        bucket.pile ??= new EventPile(verbatim);
        bucket.pile.add(i, time, this.laneNumber(verbatim.decoder.partOf(i).lane));
      } else {
        bucket.items.push(new Item(view.hold(i), time, frame.order(i), frame.window(i), frame.group(i)));
      }
    }
  }

  *release(watermark: number): Iterable<Item[]> {
    for (let bucket = this.due.peek(); bucket && bucket.start < watermark; bucket = this.due.peek()) {
      const passed = inOrder(this.itemsOf(bucket), bucket.start);
      bucket.items = passed.splice(passed.findLastIndex(({ time }) => time < watermark) + 1);
      bucket.pile = undefined;
      this.size -= passed.length;
      yield passed;
      if (bucket.items.length) return;
      this.buckets.delete(this.keyOf(bucket.start));
      this.due.pop();
    }
  }

  /** What `release` would give. They are copies, since reading a row can change its spelling. */
  *peek(watermark: number): Iterable<Item[]> {
    const due = [...this.buckets.values()].filter(({ start }) => start < watermark);
    for (const bucket of due.sort((a, b) => a.start - b.start)) {
      yield inOrder(this.itemsOf(bucket), bucket.start)
        .filter(({ time }) => time < watermark)
        .map(({ held, time, order, window, group }) => new Item(held, time, order, window, group));
    }
  }

  save(): Stored {
    const saved = new PageWriter();
    for (const bucket of this.buckets.values()) {
      for (const item of this.itemsOf(bucket)) {
        saved.next().push([storeHeldRow(item), item.window?.start ?? null, item.group ?? null]);
      }
    }
    return saved.finish();
  }

  load(stored: Stored): void {
    for (const rows = new PageReader<[Stored, number | null, string | null]>(stored); rows.next(); ) {
      const [saved, start, group] = rows.values[rows.at];
      const { held, time, order } = loadHeldRow(saved);
      const window = start === null ? undefined : { start, end: time + 1 };
      this.seat(time).items.push(new Item(held, time, order, window, group ?? undefined));
    }
  }

  private keyOf(time: number): number {
    const index = Math.floor(time / BUCKET_MS);
    this.origin ??= index;
    return index - this.origin;
  }

  private seat(time: number): Bucket {
    const key = this.keyOf(time);
    let bucket = this.buckets.get(key);
    if (!bucket) {
      bucket = new Bucket(Math.floor(time / BUCKET_MS) * BUCKET_MS);
      this.buckets.set(key, bucket);
      this.due.push(bucket, key);
    }
    this.size++;
    return bucket;
  }

  private laneNumber(lane: string): number {
    if (lane === this.lanes[0]) return 0;
    let number = this.laneNumbers.get(lane);
    if (number === undefined) {
      number = this.lanes.push(lane) - 1;
      this.laneNumbers.set(lane, number);
    }
    return number;
  }

  private itemsOf(bucket: Bucket): Item[] {
    const items = bucket.items.slice();
    bucket.pile?.readInto(items, this.lanes);
    return items;
  }
}

/** Rows are mostly added as they arrive, so a stable counting sort by time leaves little for a comparison sort. */
function inOrder(items: Item[], start: number): Item[] {
  const sorted = items.length < BUCKET_MS ? items : byTime(items, start);
  for (let at = 1; at < sorted.length; at++) {
    if (byTimeAndArrival(sorted[at - 1], sorted[at]) > 0) return sorted.sort(byTimeAndArrival);
  }
  return sorted;
}

function byTime(items: Item[], start: number): Item[] {
  const places = new Int32Array(BUCKET_MS + 1);
  const sorted = items.slice();
  for (let at = 0; at < items.length; at++) places[(items[at].time - start + 1) | 0]++;
  for (let offset = 1; offset < BUCKET_MS; offset++) places[offset] += places[offset - 1];
  for (let at = 0; at < items.length; at++) sorted[places[(items[at].time - start) | 0]++] = items[at];
  return sorted;
}
