import FlatQueue from 'flatqueue';
import type { Stored } from '../../core/stored.ts';
import { byTimeAndArrival, loadHeldRow, storeHeldRow } from '../held-rows.ts';
import { Item } from '../items.ts';
import type { View } from '../stages/frame.ts';
import { EventPile, Lanes } from '../tables/event-pile.ts';
import { PageReader, PageWriter } from '../tables/pages.ts';

/** A bucket's length at each level. Only one of level 0 is sorted; a longer one is dealt out to those when it is due. */
const BUCKET_MS = 64;
const LEVEL_MS = [1, 2 ** 5, 2 ** 10, 2 ** 15].map((times) => times * BUCKET_MS);
const LEVELS = LEVEL_MS.length;
/** A long bucket takes this many rows, and leaves the rest to shorter ones. So at any rate, few buckets are small. */
const LONG_BUCKET_ROWS = 2048;
/** A bucket with fewer rows is cheaper without a pile. */
const PILE_FROM = 8;

const startAt = (level: number, time: number): number => Math.floor(time / LEVEL_MS[level]) * LEVEL_MS[level];

class Bucket {
  /** From longer buckets, so they came first. */
  dealt: Item[] | undefined = undefined;
  items: Item[] = [];
  /** Events that came after the items. */
  pile: EventPile | undefined = undefined;
  taken = 0;
  earliest = Infinity;

  constructor(
    readonly level: number,
    readonly start: number,
  ) {}

  /** Must come before each row is put in. */
  expect(time: number): this {
    this.taken++;
    this.earliest = Math.min(this.earliest, time);
    return this;
  }
}

/** Holds rows until the watermark passes them, and gives them back in order of time and arrival. */
export class WaitingRoom {
  size = 0;
  private watermark = -Infinity;
  /** By level and distance from the first, since small integers are the cheapest keys. */
  private readonly buckets = new Map<number, Bucket>();
  private origin: number | undefined = undefined;
  private readonly due = new FlatQueue<Bucket>();
  private readonly lanes = new Lanes();

  add(view: View, i: number): void {
    const { frame, verbatim } = view;
    const time = frame.times[i];
    const bucket = this.seat(time);
    if (verbatim && bucket.taken > PILE_FROM) {
      bucket.pile ??= new EventPile(verbatim, this.lanes);
      bucket.pile.add(i, time);
    } else {
      bucket.items.push(new Item(view.hold(i), time, frame.order(i), frame.window(i), frame.group(i)));
    }
  }

  *release(watermark: number): Iterable<Item[]> {
    this.watermark = watermark;
    for (let bucket = this.due.peek(); bucket && bucket.start < watermark; bucket = this.due.peek()) {
      if (bucket.level > 0) {
        this.dropFirst();
        for (const item of itemsOf(bucket)) {
          const short = (this.find(0, item.time) ?? this.create(0, item.time)).expect(item.time);
          if (short.dealt) short.dealt.push(item);
          else short.dealt = [item];
        }
        continue;
      }
      if (bucket.earliest >= watermark) return;
      const passed = inOrder(itemsOf(bucket), bucket.start);
      bucket.items = passed.splice(passed.findLastIndex(({ time }) => time < watermark) + 1);
      bucket.dealt = undefined;
      bucket.pile = undefined;
      if (bucket.items.length) bucket.earliest = bucket.items[0].time;
      else this.dropFirst();
      this.size -= passed.length;
      yield passed;
    }
  }

  /** What `release` would give. They are copies, since reading a row can change its spelling. */
  *peek(watermark: number): Iterable<Item[]> {
    const fork = new WaitingRoom();
    for (const bucket of this.buckets.values()) {
      const { level, start, dealt } = bucket;
      if (start < watermark) Object.assign(fork.create(level, start), bucket, { dealt: dealt?.slice() });
    }
    for (const items of fork.release(watermark)) {
      yield items.map(({ held, time, order, window, group }) => new Item(held, time, order, window, group));
    }
  }

  save(): Stored {
    const saved = new PageWriter();
    for (const bucket of this.buckets.values()) {
      for (const item of itemsOf(bucket)) {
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

  /** The shortest bucket that there is for this time, or a new one as long as can be. */
  private seat(time: number): Bucket {
    this.size++;
    let level = 0;
    do {
      const bucket = this.find(level, time);
      if (bucket && (level === 0 || bucket.taken < LONG_BUCKET_ROWS)) return bucket.expect(time);
      if (bucket) break;
    } while (++level < LEVELS && startAt(level, time) >= this.watermark);
    return this.create(level - 1, time).expect(time);
  }

  private keyOf(level: number, time: number): number {
    this.origin ??= startAt(LEVELS - 1, time);
    return Math.floor((time - this.origin) / LEVEL_MS[level]) * LEVELS + level;
  }

  private find(level: number, time: number): Bucket | undefined {
    return this.buckets.get(this.keyOf(level, time));
  }

  private create(level: number, time: number): Bucket {
    const bucket = new Bucket(level, startAt(level, time));
    this.buckets.set(this.keyOf(level, time), bucket);
    // Of those that start together, the longest is due first.
    this.due.push(bucket, bucket.start - level);
    return bucket;
  }

  private dropFirst(): void {
    const { level, start } = this.due.pop() as Bucket;
    this.buckets.delete(this.keyOf(level, start));
  }
}

function itemsOf(bucket: Bucket): Item[] {
  const items = bucket.dealt?.concat(bucket.items) ?? bucket.items.slice();
  bucket.pile?.readInto(items);
  return items;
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
