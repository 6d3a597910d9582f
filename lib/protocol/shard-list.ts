import { FlowStoppedError } from '../core/errors.ts';
import { compareText } from '../core/order.ts';
import { isoTime, MINUTE } from '../core/time.ts';
import { type Plan, sourcesOf } from '../flow/plan.ts';
import type { Cursor, SourceState, Step } from './journal.ts';
import type { ShardListing, Streams } from './ports.ts';
import { BEFORE_FIRST_ENTRY, laneOf } from './shard-log.ts';

/** An account may describe its streams only 20 times a second. */
const DESCRIBE_EVERY_MS = MINUTE;
/** Records at the old end of a stream keep expiring while a new flow starts to read. */
const STARTING_MS = 5 * MINUTE;

interface Description {
  createdAt: number;
  retentionMs: number;
  askedAt: number;
}

export interface Roster {
  /** Copies of the last step's cursors, and new ones. */
  cursors: Cursor[];
  sources: SourceState[];
  partialBefore: number;
  /** By source. A source that Kinesis would not list has none. */
  listings: Map<string, ShardListing[]>;
}

/** Keeps the list of shards in step with Kinesis. */
export class ShardList {
  private readonly descriptions = new Map<string, Description>();

  constructor(
    private readonly plan: Plan,
    private readonly streams: Streams,
  ) {}

  /** Infinity while the stream cannot be described, since nothing is then known to have expired. */
  retentionOf(source: string): number {
    return this.descriptions.get(source)?.retentionMs ?? Infinity;
  }

  async refresh(previous: Step | undefined, startedAt: number, now: number): Promise<Roster> {
    const roster: Roster = {
      cursors: [],
      sources: [],
      partialBefore: previous?.partialBefore ?? -Infinity,
      listings: new Map(),
    };
    const names = sourcesOf(this.plan).map(({ name }) => name);
    const answers = await Promise.allSettled(names.map((name) => this.ask(name, now)));
    for (const [at, source] of names.entries()) {
      const answer = answers[at];
      const known = previous?.sources.find((other) => other.source === source);
      const cursors = (previous?.cursors ?? [])
        .filter((cursor) => cursor.source === source)
        .map((cursor) => ({ ...cursor }));
      if (answer.status === 'rejected') {
        // A known stream's logs can still be read. The watermark waits for a listing.
        if (!known || !this.descriptions.has(source)) throw answer.reason;
        roster.sources.push({ ...known });
        roster.cursors.push(...cursors);
        continue;
      }
      const [{ createdAt, retentionMs }, listing] = answer.value;
      if (known && known.streamCreatedAt !== createdAt) throw recreated(source, createdAt);
      const horizon = (previous ? now : startedAt) - retentionMs + Math.min(STARTING_MS, retentionMs / 10);
      if (!known && createdAt < horizon) roster.partialBefore = Math.max(roster.partialBefore, horizon);
      roster.sources.push({ source, streamCreatedAt: createdAt, unseen: known?.unseen ?? null });
      roster.listings.set(source, listing);

      const listed = new Set(listing.map(({ id }) => id));
      const seen = new Set(cursors.map(({ shard }) => shard));
      roster.cursors.push(...cursors.filter(({ state, shard }) => state !== 'ended' || listed.has(shard)));
      for (const { id, parents } of listing) {
        if (seen.has(id)) continue;
        // A child has no record from before its parents closed, and so none from before they were last read.
        const ancestry = roster.cursors.filter((cursor) => cursor.source === source && parents.includes(cursor.shard));
        const born = known && ancestry.length ? Math.max(...ancestry.map(({ readUpTo }) => readUpTo)) : -Infinity;
        roster.cursors.push(newCursor(source, id, now, Math.max(born, createdAt, known ? -Infinity : horizon)));
      }
    }
    roster.cursors.sort((a, b) => compareText(laneOf(a), laneOf(b)));
    return roster;
  }

  private async ask(source: string, now: number): Promise<[Description, ShardListing[]]> {
    let description = this.descriptions.get(source);
    if (!description || Math.abs(now - description.askedAt) >= DESCRIBE_EVERY_MS) {
      description = { ...(await this.streams.describe(source)), askedAt: now };
      this.descriptions.set(source, description);
    }
    const listing = await this.streams.shards(source);
    return [description, listing.toSorted((a, b) => compareText(a.id, b.id))];
  }
}

function newCursor(source: string, shard: string, now: number, readUpTo: number): Cursor {
  return {
    source,
    shard,
    state: 'new',
    position: 0,
    entry: BEFORE_FIRST_ENTRY,
    writtenAt: now,
    size: 0,
    listedAt: now,
    lastEventAt: null,
    readUpTo,
    waitingSince: null,
    events: 0,
  };
}

function recreated(source: string, createdAt: number): FlowStoppedError {
  return new FlowStoppedError(
    'stream-recreated',
    `The stream of source "${source}" was created again at ${isoTime(createdAt)}, so its shards are not those that ` +
      "this flow has read. Raise the flow's version to read the new stream from its start.",
  );
}
