import type { Window } from '../core/time.ts';
import type { Row } from '../core/values.ts';
import type { KeptEvent } from '../engine/items.ts';

// Any call may throw, and a write that threw may still land later.

export interface StoredItem {
  /** Already includes the flow's version. */
  partition: string;
  index: number;
  /** At most `MAX_BODY_BYTES`. */
  body: Uint8Array;
  /** Epoch milliseconds after which the item may vanish. */
  expiresAt?: number;
}

export const MAX_BODY_BYTES = 380_000;

/** The state table. Reads are consistent. */
export interface StateStore {
  /** False if the key is taken, possibly by an earlier try of this very write. */
  putIfAbsent(item: StoredItem): Promise<boolean>;
  put(item: StoredItem): Promise<void>;
  get(partition: string, index: number): Promise<StoredItem | undefined>;
  newest(partition: string): Promise<StoredItem | undefined>;
  /** One page of the items above `index`, rising. It is no snapshot, and it may be empty while `more` is true. */
  after(partition: string, index: number, limit: number): Promise<{ items: StoredItem[]; more: boolean }>;
}

/** Saves duplicate work. Nothing is wrong if two callers both believe that they hold it. */
export interface Lease {
  /** Takes a free or lapsed lease as clean. Otherwise marks it dirty and returns false. */
  acquire(holder: string, now: number, until: number): Promise<boolean>;
  /** False if another has taken it. */
  renew(holder: string, until: number): Promise<boolean>;
  /** Frees a clean lease and returns true, as it does if another has taken it. Cleans a dirty one and keeps it. */
  release(holder: string): Promise<boolean>;
}

export interface ShardListing {
  id: string;
  closed: boolean;
  parents: string[];
}

/** `empty`: open, and Kinesis confirms that nothing follows. `ended`: closed, and nothing follows. */
export type Probe = 'waiting' | 'empty' | 'ended' | 'unknown';

export interface Streams {
  describe(source: string): Promise<{ createdAt: number; retentionMs: number }>;
  shards(source: string): Promise<ShardListing[]>;
  /**
   * Looks past `sequence`, or from the shard's start without one. No unread record arrived before `readUpTo`, so
   * the search can start near that time instead of crossing a long, empty stretch.
   */
  probe(source: string, shard: string, sequence: string | undefined, readUpTo: number): Promise<Probe>;
}

export type FiredBy = 'watermark' | 'idle' | 'early' | 'late';

/** Its identity is `output`, `time`, `window`, `group` and `position`. */
export interface ResultRow {
  output: string;
  /** The window's end minus 1 ms, or the event's time. */
  time: number;
  window: Window | undefined;
  /** The key text of the group values, such as `["desk"]`; `[]` without groups. It can be of any length. */
  group: string;
  /** Short text that sorts the rows of one time and group. */
  position: string;
  /** Undefined withdraws the row. */
  row: Row | undefined;
  firedBy: FiredBy;
  /** The stream no longer held the start of this window when the flow began. */
  partial: boolean;
  step: number;
  /** A later step may replace it, so it must be written only over the same or an earlier step. */
  replaceable: boolean;
}

export interface Results {
  /** Stores, then notifies. No two rows share an identity. Returns those that the table cannot hold. */
  write(rows: ResultRow[]): Promise<{ row: ResultRow; reason: string }[]>;
}

export interface KeptRecord extends Omit<KeptEvent, 'event'> {
  /** Short, and the same each time this event is written. */
  id: string;
  /** The time of the step that kept it; also the same each time. */
  keptAt: number;
}

export interface KeptEvents {
  /** Stores events of any size whole. */
  write(events: KeptRecord[]): Promise<void>;
}

export interface Runtime {
  now(): number;
  /** Milliseconds until this invocation is ended. */
  remainingMs(): number;
  uniqueId(): string;
  sleep(ms: number): Promise<void>;
}

export interface IngestPorts {
  state: StateStore;
  /** Invokes the fire function without waiting for it. */
  nudge(): Promise<void>;
}

export interface FirePorts extends IngestPorts {
  lease: Lease;
  streams: Streams;
  results: Results;
  kept: KeptEvents;
}
