import { Log, type Shelf } from './log.ts';

/** How far a shard has been read. An entry's payload is what a `Combiner` made of the records since the last. */
export interface Entry {
  /** Of the last record read. */
  sequence: string | null;
  /** Of the last record read, raised where needed so that it never falls. */
  arrival: number;
  /** The number of the shard's next line. */
  line: number;
  /** The shard's watermark. While it is not parked, it sends no partial for a window that ends at or below this. */
  floor: number;
  /** The index of the entry that parked the shard, 0 for a new one, or null while it is active. */
  parkedAt: number | null;
  /** In this entry alone, rejected ones included. */
  events: number;
  /** How many of them travel whole. */
  whole: number;
  /** The newest usable event time in this entry alone, or -Infinity. */
  newest: number;
  /** Fields that the flow reads and these events lack. */
  unseen: string[];
}

export const BEFORE_FIRST_ENTRY: Entry = {
  sequence: null,
  arrival: -Infinity,
  line: 1,
  floor: -Infinity,
  parkedAt: 0,
  events: 0,
  whole: 0,
  newest: -Infinity,
  unseen: [],
};

export interface ShardName {
  source: string;
  shard: string;
}

export function laneOf({ source, shard }: ShardName): string {
  return `${source}/${shard}`;
}

export function shardLog(shelf: Shelf, name: ShardName): Log<Entry> {
  return new Log(shelf, `log#${laneOf(name)}`);
}
