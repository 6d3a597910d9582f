import FlatQueue from 'flatqueue';
import type { Stored } from '../core/stored.ts';
import { ByteSink } from '../decode/byte-sink.ts';
import { viewOf } from '../decode/bytes.ts';
import type { Item } from '../engine/items.ts';
import { withRoom } from '../engine/tables/arrays.ts';
import { ByteTable } from '../engine/tables/byte-table.ts';
import { PageReader, PageWriter } from '../engine/tables/pages.ts';

/** What a row's key is made of. */
export type RowName = Pick<Item, 'time' | 'order' | 'window' | 'group'>;

/** A name's bytes: three little-endian doubles, its kind, and its lane as UTF-8. */
const [TIME, MAJOR, MINOR, KIND, LANE] = [0, 8, 16, 24, 25];
const [WINDOWED, GROUPED] = [1, 2];
const [GONE, DOUBTED, STANDING] = [0, 1, 2];

/**
 * The provisional rows that one output has in the results table, each with a stamp of what was written. There may be
 * one for every live key, so none is an object.
 */
export class ProvisionalRows {
  private size = 0;
  private names = new ByteTable();
  /** By entry of `names`. */
  private stamps = new Float64Array(0);
  private states = new Uint8Array(0);
  private byTime = new FlatQueue<number>();
  private readonly spelling = new ByteSink();

  constructor(saved?: Stored) {
    if (saved) this.load(saved);
  }

  stampOf(row: RowName): number | undefined {
    const entry = this.find(row);
    return entry < 0 ? undefined : this.stamps[entry];
  }

  set(row: RowName, stamp: number): void {
    this.put(this.spell(row), stamp);
  }

  delete(row: RowName): void {
    const entry = this.find(row);
    if (entry >= 0) this.drop(entry);
  }

  /** From now, `takeDoubted` gives each row that is not set again. */
  doubtAll(): void {
    this.states = this.states.map((state) => Math.min(state, DOUBTED));
  }

  takeDoubted(): Iterable<RowName> {
    const doubted: number[] = [];
    for (let entry = 0; entry < this.names.size; entry++) {
      if (this.states[entry] === DOUBTED) doubted.push(this.drop(entry));
    }
    return this.give(doubted);
  }

  /** Forgets and gives the rows whose time is before `limit`. */
  takeBefore(limit: number): Iterable<RowName> {
    const due: number[] = [];
    while (this.byTime.length && (this.byTime.peekValue() as number) < limit) {
      const entry = this.byTime.pop() as number;
      if (this.states[entry] !== GONE) due.push(this.drop(entry));
    }
    return this.give(due);
  }

  /** Each row's name, then its stamp. */
  save(): Stored {
    const saved = new PageWriter();
    for (let entry = 0; entry < this.names.size; entry++) {
      if (this.states[entry] !== GONE) saved.next().push(this.names.bytesOf(entry), this.stamps[entry]);
    }
    return saved.finish();
  }

  private load(stored: Stored): void {
    const { spelling } = this;
    this.size = 0;
    this.names = new ByteTable();
    this.stamps = new Float64Array(0);
    this.states = new Uint8Array(0);
    this.byTime = new FlatQueue();
    for (const saved = new PageReader(stored, 2); saved.next(); ) {
      spelling.length = 0;
      spelling.append(saved.values[saved.at] as Uint8Array);
      this.put(spelling, saved.values[saved.at + 1] as number);
    }
  }

  private spell({ time, order, window, group }: RowName): ByteSink {
    const { spelling } = this;
    spelling.length = LANE;
    spelling.appendText(order[1]);
    spelling.view.setFloat64(TIME, time + 0, true);
    spelling.view.setFloat64(MAJOR, order[0] + 0, true);
    spelling.view.setFloat64(MINOR, order[2] + 0, true);
    spelling.view.setUint8(KIND, (window ? WINDOWED : 0) | (group === undefined ? 0 : GROUPED));
    return spelling;
  }

  /** The entry of a row that stands, or -1. */
  private find(row: RowName): number {
    if (this.size === 0) return -1;
    const { view, length } = this.spell(row);
    const entry = this.names.get(view, 0, length) - 1;
    return entry >= 0 && this.states[entry] !== GONE ? entry : -1;
  }

  private put({ view, length }: ByteSink, stamp: number): void {
    const entry = this.names.getOrAdd(view, 0, length, this.names.size + 1) - 1;
    this.stamps = withRoom(this.stamps, entry + 1);
    this.states = withRoom(this.states, entry + 1);
    if (this.states[entry] === GONE) {
      this.size++;
      this.byTime.push(entry, view.getFloat64(TIME, true));
    }
    this.stamps[entry] = stamp;
    this.states[entry] = STANDING;
  }

  private drop(entry: number): number {
    this.size--;
    this.states[entry] = GONE;
    return entry;
  }

  /** In the order of their bytes, which a snapshot does not change. Then frees what is gone, if that is most. */
  private *give(entries: number[]): Iterable<RowName> {
    const { names } = this;
    for (const entry of entries.sort((a, b) => names.compare(a, b))) yield rowNamed(names.bytesOf(entry));
    if (Math.max(names.size, this.byTime.length) > this.size * 2 + 256) this.load(this.save());
  }
}

function rowNamed(name: Buffer): RowName {
  const view = viewOf(name);
  const [time, major, minor] = [TIME, MAJOR, MINOR].map((at) => view.getFloat64(at, true));
  const lane = name.toString('utf8', LANE);
  const window = name[KIND] & WINDOWED ? { start: major, end: time + 1 } : undefined;
  return { time, order: [major, lane, minor], window, group: name[KIND] & GROUPED ? lane : undefined };
}
