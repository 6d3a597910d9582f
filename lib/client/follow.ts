import { setTimeout as sleep } from 'node:timers/promises';
import type { ResultQuery, StoredResult } from '../aws/result-reader.ts';
import { SECOND } from '../core/time.ts';
import { nodeNamed, type Plan } from '../flow/plan.ts';

export interface FollowOptions {
  /** Ends the loop. */
  signal?: AbortSignal;
  /** The pause between reads. Default 1 s. */
  intervalMs?: number;
}

const BATCH_ROWS = 1000;
/** The time index is eventually consistent. It is trusted to have caught up after this long. */
const INDEX_LAG_MS = 10 * SECOND;
/** A long read that ends with nothing new is followed by a longer pause, which bounds what waiting costs. */
const PAUSE_PER_READ = 4;

type Seen = Pick<StoredResult, 'time' | 'step' | 'firedBy'>;

function waitsForWatermark(plan: Plan, name: string): boolean {
  const { type, from } = nodeNamed(plan, name);
  if (type === 'source') return false;
  return type === 'filter' || type === 'transform' || type === 'dedupe' ? waitsForWatermark(plan, from[0]) : true;
}

/** How far below the watermark a row can still be written. Plain events come out whatever their time. */
function reachOf(plan: Plan, { version, output }: ResultQuery): number {
  if (version !== plan.version || !waitsForWatermark(plan, output)) return Infinity;
  return nodeNamed(plan, output).latenessMs + SECOND;
}

/** A time that the watermark had passed in a step that is over: a step writes nothing until the one before is. */
function settledTime(seen: Map<string, Seen>): number {
  let [newestStep, time] = [-Infinity, -Infinity];
  for (const { step } of seen.values()) newestStep = Math.max(newestStep, step);
  for (const row of seen.values()) {
    if (row.firedBy === 'watermark' && row.step < newestStep) time = Math.max(time, row.time);
  }
  return time;
}

/** The rows that there are, then each new or changed one. It rereads only the times that can still change. */
export async function* followResults(
  plan: Plan,
  query: ResultQuery,
  read: (query: ResultQuery) => AsyncIterable<StoredResult>,
  { signal, intervalMs = SECOND }: FollowOptions,
): AsyncGenerator<StoredResult[]> {
  const reach = reachOf(plan, query);
  const seen = new Map<string, Seen>();
  let from = query.from ?? -Infinity;
  let next = { from, trustedAt: 0 };
  while (!signal?.aborted) {
    const startedAt = Date.now();
    let fresh: StoredResult[] = [];
    for await (const result of read({ ...query, from })) {
      const { id, time, step, firedBy } = result;
      if (step <= (seen.get(id)?.step ?? -Infinity)) continue;
      seen.set(id, { time, step, firedBy });
      if (fresh.push(result) < BATCH_ROWS) continue;
      yield fresh;
      fresh = [];
      if (signal?.aborted) return;
    }
    const pauseMs = Math.max(intervalMs, fresh.length ? 0 : PAUSE_PER_READ * (Date.now() - startedAt));
    if (startedAt >= next.trustedAt) {
      from = next.from;
      next = { from: Math.max(from, settledTime(seen) - reach), trustedAt: Date.now() + INDEX_LAG_MS };
      for (const [id, { time }] of seen) if (time < from) seen.delete(id);
    }
    if (fresh.length) yield fresh;
    await sleep(pauseMs, undefined, { signal }).catch(() => {});
  }
}
