import FlatQueue from 'flatqueue';
import type { Item } from '../engine/items.ts';

/** What a row's key is made of. */
export type RowName = Pick<Item, 'time' | 'order' | 'window' | 'group'>;

/** Rows of one window, or events of one time and arrival. `stamps` is by position and lane. */
interface Bundle {
  time: number;
  major: number;
  windowed: boolean;
  grouped: boolean;
  stamps: Map<string, number>;
}

export type SavedRows = [
  time: number,
  major: number,
  windowed: boolean,
  grouped: boolean,
  names: string[],
  stamps: number[],
][];

const bundleName = (time: number, major: number): string => `${time} ${major}`;
const nameInBundle = ({ order }: RowName): string => [order[2], order[1]].join(' ');

/** The provisional rows that one output has in the results table, each with a stamp of what was written. */
export class ProvisionalRows {
  private readonly bundles = new Map<string, Bundle>();
  private readonly byTime = new FlatQueue<Bundle>();

  constructor(saved: SavedRows = []) {
    for (const [time, major, windowed, grouped, names, stamps] of saved) {
      this.open({ time, major, windowed, grouped, stamps: new Map(names.map((name, at) => [name, stamps[at]])) });
    }
  }

  set(row: RowName, stamp: number): void {
    const [time, major] = [row.time, row.order[0]];
    const bundle =
      this.bundles.get(bundleName(time, major)) ??
      this.open({ time, major, windowed: !!row.window, grouped: row.group !== undefined, stamps: new Map() });
    bundle.stamps.set(nameInBundle(row), stamp);
  }

  /** Forgets a row, and returns its stamp. */
  take(row: RowName): number | undefined {
    const stamps = this.bundles.size ? this.bundles.get(bundleName(row.time, row.order[0]))?.stamps : undefined;
    const stamp = stamps?.get(nameInBundle(row));
    if (stamp !== undefined) stamps?.delete(nameInBundle(row));
    return stamp;
  }

  /** Forgets and gives the rows whose time is before `limit`. */
  *takeBefore(limit: number): Iterable<RowName> {
    const due: Bundle[] = [];
    while (this.byTime.length && (this.byTime.peekValue() as number) < limit) due.push(this.byTime.pop() as Bundle);
    for (const { time, major, windowed, grouped, stamps } of due.sort((a, b) => a.time - b.time || a.major - b.major)) {
      this.bundles.delete(bundleName(time, major));
      const window = windowed ? { start: major, end: time + 1 } : undefined;
      for (const name of stamps.keys()) {
        const space = name.indexOf(' ');
        const lane = name.slice(space + 1);
        yield { time, order: [major, lane, Number(name.slice(0, space))], window, group: grouped ? lane : undefined };
      }
    }
  }

  save(): SavedRows {
    return [...this.bundles.values()].map(({ time, major, windowed, grouped, stamps }) => [
      time,
      major,
      windowed,
      grouped,
      [...stamps.keys()],
      [...stamps.values()],
    ]);
  }

  private open(bundle: Bundle): Bundle {
    this.bundles.set(bundleName(bundle.time, bundle.major), bundle);
    this.byTime.push(bundle, bundle.time);
    return bundle;
  }
}
