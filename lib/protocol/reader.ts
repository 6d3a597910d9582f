import FlatQueue from 'flatqueue';
import pMap from 'p-map';
import { MINUTE } from '../core/time.ts';
import { type Cursor, holdsWatermark, type Step } from './journal.ts';
import { expired, type Logged, type Shelf } from './log.ts';
import type { RetentionCheck } from './retention.ts';
import { type Entry, laneOf, shardLog } from './shard-log.ts';

export const CALLS_AT_ONCE = 32;
const MOST_PER_PAGE = 500;
/** An entry costs this much of a step's budget, however empty. */
const ENTRY_OVERHEAD = 256;
/** So does a whole event, however short. */
const WHOLE_EVENT_BYTES = 64;
/** In a crowded step, a shard further ahead than this is unlikely to be reached, so it is not fetched in advance. */
const NEARBY_MS = 5 * MINUTE;

/** A log entry as a step applies it. */
export interface ReadEntry {
  source: string;
  writtenAt: number;
  events: number;
  unseen: string[];
  newest: number;
  payload: Uint8Array;
}

export interface Reading {
  entries: ReadEntry[];
  /** Cursors whose log may go on. */
  behind: Set<Cursor>;
  /** The budget ran out. */
  truncated: boolean;
}

export interface ReadingRules {
  now: number;
  retention: RetentionCheck;
  /** Memory is short: read no shard that is ahead of the slowest, or of `heldAt`. */
  crowded: boolean;
  heldAt: number;
}

interface Feed {
  cursor: Cursor;
  fetched: Logged<Entry>[];
  more: boolean;
  taken: Logged<Entry>[];
}

async function opened(feeds: Pick<Feed, 'cursor' | 'taken'>[]): Promise<ReadEntry[]> {
  const all = feeds.flatMap(({ cursor, taken }) => taken.map((logged) => ({ source: cursor.source, logged })));
  const open = async ({ source, logged }: (typeof all)[number]): Promise<ReadEntry> => {
    const { events, unseen, newest } = logged.header;
    return { source, writtenAt: logged.writtenAt, events, unseen, newest, payload: await logged.payload() };
  };
  return pMap(all, open, { concurrency: CALLS_AT_ONCE });
}

/** The entries that a journalled step read, in the order in which it applied them. */
export async function reread(shelf: Shelf, previous: Step | undefined, step: Step): Promise<ReadEntry[]> {
  const positions = new Map(previous?.cursors.map((cursor) => [laneOf(cursor), cursor.position]));
  const read = async (cursor: Cursor): Promise<Pick<Feed, 'cursor' | 'taken'>> => {
    const taken: Logged<Entry>[] = [];
    for await (const logged of shardLog(shelf, cursor).range(positions.get(laneOf(cursor)) ?? 0, cursor.position)) {
      taken.push(logged);
    }
    return { cursor, taken };
  };
  return opened(await pMap(step.cursors, read, { concurrency: CALLS_AT_ONCE }));
}

/** Moves the cursors over new entries, always the shard furthest behind first, until the step's budget is spent. */
export async function readOn(shelf: Shelf, cursors: Cursor[], rules: ReadingRules): Promise<Reading> {
  const { stepBytes, stateTtlMs } = shelf.settings;
  const feeds = cursors
    .filter(({ state }) => state !== 'ended')
    .map((cursor): Feed => ({ cursor, fetched: [], more: true, taken: [] }));
  const fetch = async (feed: Feed): Promise<void> => {
    const { position, size } = feed.cursor;
    const share = Math.ceil(stepBytes / feeds.length / (size + ENTRY_OVERHEAD));
    const page = await shardLog(shelf, feed.cursor).after(position, Math.min(share + 1, MOST_PER_PAGE));
    feed.fetched = page.items;
    feed.more = page.more;
  };
  const rank = ({ state, entry }: Cursor): number => (state === 'active' ? entry.floor : -Infinity);
  const slowest = Math.min(rules.heldAt, ...cursors.filter(holdsWatermark).map(rank));
  const nearby = feeds.filter(({ cursor }) => !rules.crowded || rank(cursor) <= slowest + NEARBY_MS);
  await pMap(nearby, fetch, { concurrency: CALLS_AT_ONCE });

  const queue = new FlatQueue<Feed>();
  for (const feed of feeds) queue.push(feed, rank(feed.cursor));
  let ceiling = rules.crowded ? rules.heldAt : Infinity;
  let budget = stepBytes;
  while (queue.length && budget > 0 && (queue.peekValue() as number) <= ceiling) {
    const feed = queue.pop() as Feed;
    const { cursor } = feed;
    if (!feed.fetched.length && feed.more) await fetch(feed);
    const logged = feed.fetched.shift();
    if (logged) {
      advanceCursor(cursor, logged, rules);
      feed.taken.push(logged);
      budget -= Math.max(logged.size, logged.header.whole * WHOLE_EVENT_BYTES) + ENTRY_OVERHEAD;
      queue.push(feed, rank(cursor));
    } else if (rules.now - cursor.writtenAt > stateTtlMs) throw expired(`The log of ${laneOf(cursor)}`);
    else if (rules.crowded && holdsWatermark(cursor)) ceiling = Math.min(ceiling, rank(cursor));
  }
  const behind = new Set(feeds.filter(({ fetched, more }) => more || fetched.length).map(({ cursor }) => cursor));
  return { entries: await opened(feeds), behind, truncated: budget <= 0 && behind.size > 0 };
}

export function advanceCursor(
  cursor: Cursor,
  { index, header: entry, writtenAt, size }: Omit<Logged<Entry>, 'payload'>,
  { now, retention }: ReadingRules,
): void {
  if (entry.sequence !== cursor.entry.sequence) {
    retention.lookAt(cursor, writtenAt);
    cursor.readUpTo = Math.max(cursor.readUpTo, entry.arrival);
    cursor.waitingSince = null;
  }
  if (entry.parkedAt === index) cursor.state = 'idle';
  if (entry.newest > -Infinity) {
    cursor.state = 'active';
    cursor.lastEventAt = Math.min(writtenAt, now);
  }
  Object.assign(cursor, { position: index, entry, writtenAt, size, events: cursor.events + entry.events });
}
