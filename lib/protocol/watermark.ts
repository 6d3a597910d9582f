import { MINUTE, SECOND } from '../core/time.ts';
import { clockWatermark } from '../engine/watermarks.ts';
import { type Plan, sourcesOf } from '../flow/plan.ts';
import { type Cursor, holdsWatermark, type Step } from './journal.ts';
import type { Findings } from './quiet-shards.ts';

/** Old events sent to a quiet flow reach its shards at slightly different moments; the first waits for the rest. */
const WAKING_MS = 3 * SECOND;
const OLD_EVENTS_MS = MINUTE;

export interface Evidence extends Pick<Findings, 'doubt' | 'clearUpTo' | 'askAt'> {
  now: number;
  cursors: Cursor[];
  /** Shards that had spoken, and that this step found idle or ended. */
  leaving: Cursor[];
}

export type Verdict = Pick<Step, 'watermark' | 'movedAt' | 'wokeAt' | 'pending' | 'heldBy'> & {
  /** When the passing of time alone will let it rise. */
  nextAt: number;
};

function slowestOf(cursors: Cursor[]): Cursor | undefined {
  return cursors.reduce<Cursor | undefined>((a, b) => (!a || floorOf(b) < floorOf(a) ? b : a), undefined);
}

const floorOf = ({ entry }: Cursor): number => entry.floor;

/** The one rule for the flow's watermark. It never passes the floor of a shard that is not idle, and never falls. */
export function nextWatermark(
  plan: Plan,
  previous: Step | undefined,
  { now, cursors, leaving, doubt, clearUpTo, askAt }: Evidence,
): Verdict {
  const sources = sourcesOf(plan);
  const before = previous?.watermark ?? -Infinity;
  const limit = Math.min(...sources.map((source) => clockWatermark(source, now)));
  const slowest = slowestOf(cursors.filter(holdsWatermark));
  // The last shards to fall idle may have been held back by one that never spoke.
  const lastToLeave = slowestOf(leaving);
  const whileIdle = sources.every(({ idle }) => idle.advance) ? limit : lastToLeave ? floorOf(lastToLeave) : before;
  const wanted = slowest ? floorOf(slowest) : whileIdle;

  const woke = slowest && previous && !previous.cursors.some(holdsWatermark);
  const wokeAt = woke ? now : (previous?.wokeAt ?? -Infinity);
  const settledAt = wokeAt + Math.min(WAKING_MS, ...sources.map(({ idle }) => idle.afterMs));
  const isWaking =
    slowest && now < settledAt && wanted < limit - OLD_EVENTS_MS && cursors.some(({ state }) => state === 'idle');

  // Among many sparse shards one nearly always has a record waiting, so there may never be a moment without doubt.
  const target = isWaking ? before : Math.floor(Math.min(wanted, limit));
  const waited = previous?.pending ?? null;
  const isCleared = waited !== null && clearUpTo > waited.at;
  const allowed = clearUpTo === Infinity ? Infinity : isCleared ? waited.watermark : before;
  const watermark = Math.max(before, Math.min(target, allowed));
  const stillWaits = waited !== null && !isCleared && waited.watermark > watermark;
  const pending = target <= watermark ? null : stillWaits ? waited : { at: now, watermark: target };
  const behind: Step['heldBy'] = slowest
    ? { source: slowest.source, shard: slowest.shard, why: whyBehind(slowest) }
    : null;
  return {
    watermark,
    wokeAt,
    pending,
    movedAt: watermark > before || !previous ? now : previous.movedAt,
    heldBy: doubt && (wanted > before || !behind) ? doubt : behind,
    nextAt: Math.min(
      isWaking ? settledAt : Infinity,
      wanted > limit ? now + wanted - limit : Infinity,
      pending ? askAt : Infinity,
    ),
  };
}

function whyBehind({ state, waitingSince }: Cursor): NonNullable<Step['heldBy']>['why'] {
  if (waitingSince !== null) return 'unread';
  return state === 'new' ? 'silent' : 'slowest';
}
