import pMap from 'p-map';
import { SECOND } from '../core/time.ts';
import { nodeNamed, type Plan, type SourcePlan } from '../flow/plan.ts';
import { type Cursor, holdsWatermark, type Step } from './journal.ts';
import type { Shelf } from './log.ts';
import type { Probe, Runtime, Streams } from './ports.ts';
import { advanceCursor, CALLS_AT_ONCE, type ReadingRules } from './reader.ts';
import type { Roster } from './shard-list.ts';
import { type Entry, shardLog } from './shard-log.ts';

const ASK_AGAIN_MS = SECOND;

export interface Inquiry {
  plan: Plan;
  shelf: Shelf;
  streams: Streams;
  runtime: Runtime;
  roster: Roster;
  behind: Set<Cursor>;
  rules: ReadingRules;
}

export interface Findings {
  doubt: Step['heldBy'];
  /** No idle shard has an unread record from before this. Infinity if Kinesis has just shown that none has any. */
  clearUpTo: number;
  /** When the idle shards that were not asked about may be. */
  askAt: number;
  /** When another shard could be found idle. */
  nextAt: number;
  /** A log had an entry that this step has not read. */
  outrun: boolean;
}

/** Asks Kinesis about the shards that are quiet, idle or closed; parks, retires and keeps alive accordingly. */
export async function inquire(inquiry: Inquiry): Promise<Findings> {
  const { cursors, listings } = inquiry.roster;
  const findings: Findings = { doubt: null, clearUpTo: Infinity, askAt: Infinity, nextAt: Infinity, outrun: false };
  const open = cursors.filter(({ state }) => state !== 'ended');
  const probes = await pMap(open, (cursor) => examine(inquiry, cursor, findings), { concurrency: CALLS_AT_ONCE });
  for (const [at, { source, shard, state, readUpTo }] of open.entries()) {
    const isListed = listings.has(source);
    if (isListed && (state !== 'idle' || probes[at] === 'empty')) continue;
    findings.clearUpTo = Math.min(findings.clearUpTo, isListed ? readUpTo : -Infinity);
    if (isListed && probes[at] === undefined) continue;
    findings.doubt ??= { source, shard, why: probes[at] === 'waiting' ? 'unread' : 'unreachable' };
  }
  if (findings.doubt?.why === 'unreachable')
    findings.nextAt = Math.min(findings.nextAt, inquiry.rules.now + ASK_AGAIN_MS);
  return findings;
}

async function examine(inquiry: Inquiry, cursor: Cursor, findings: Findings): Promise<Probe | undefined> {
  const { plan, shelf, streams, roster, rules } = inquiry;
  const { now } = rules;
  if (inquiry.behind.has(cursor)) return 'waiting';
  const listing = roster.listings.get(cursor.source);
  const { idle } = nodeNamed(plan, cursor.source) as SourcePlan;
  const quietAt = (cursor.lastEventAt ?? cursor.listedAt) + idle.afterMs;
  const isQuiet = now >= quietAt;
  const needsHeartbeat = now - cursor.writtenAt >= shelf.settings.heartbeatMs;
  const isClosed = listing?.find(({ id }) => id === cursor.shard)?.closed;
  if (holdsWatermark(cursor) && !isQuiet) findings.nextAt = Math.min(findings.nextAt, quietAt);
  if (holdsWatermark(cursor) && !isQuiet && !isClosed && !needsHeartbeat) return undefined;

  // Probes share a shard's five reads a second with Lambda. A call that may not wait has to ask at once.
  const askAt = cursor.readUpTo + Math.min(ASK_AGAIN_MS, shelf.settings.lingerMs);
  if (cursor.state === 'idle' && now >= cursor.readUpTo && now < askAt && !isClosed && !needsHeartbeat) {
    findings.askAt = Math.min(findings.askAt, askAt);
    return undefined;
  }

  const hasLapsed = rules.retention.lookAt(cursor, now);
  if (hasLapsed && listing && isClosed === undefined) {
    // It was closed, and Kinesis has dropped it with whatever it held.
    cursor.state = 'ended';
    return 'ended';
  }
  const { source, shard, entry, readUpTo } = cursor;
  const probe = listing
    ? await streams.probe(source, shard, entry.sequence ?? undefined, readUpTo).catch((): Probe => 'unknown')
    : 'unknown';
  if (probe === 'waiting') cursor.waitingSince ??= now;
  else if (probe !== 'unknown') cursor.waitingSince = null;
  if (probe === 'empty') cursor.readUpTo = Math.max(readUpTo, now);

  if (probe === 'ended' && listing?.some(({ parents }) => parents.includes(shard))) cursor.state = 'ended';
  else if (probe === 'empty' && isQuiet && holdsWatermark(cursor))
    await appendTo(inquiry, cursor, cursor.position + 1, findings);
  else if (needsHeartbeat) await appendTo(inquiry, cursor, entry.parkedAt, findings);
  return probe;
}

/** Appends an empty entry directly after the one last read. If ingest got there first, the shard stays as it was. */
async function appendTo(
  { shelf, runtime, rules }: Inquiry,
  cursor: Cursor,
  parkedAt: number | null,
  findings: Findings,
): Promise<void> {
  const index = cursor.position + 1;
  const header: Entry = { ...cursor.entry, parkedAt, events: 0, whole: 0, newest: -Infinity, unseen: [] };
  if (await shardLog(shelf, cursor).append(index, header, undefined, runtime)) {
    advanceCursor(cursor, { index, header, writtenAt: rules.now, size: cursor.size }, rules);
  } else findings.outrun = true;
}
