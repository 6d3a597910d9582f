import { FlowStoppedError } from '../core/errors.ts';
import { MINUTE } from '../core/time.ts';
import type { Plan } from '../flow/plan.ts';
import { digest } from './digest.ts';
import { type Cursor, holdsWatermark, type SourceState, type Step } from './journal.ts';
import type { Shelf } from './log.ts';
import { changesRows, type Machine } from './machine.ts';
import type { Runtime, Streams } from './ports.ts';
import { inquire } from './quiet-shards.ts';
import { type ReadEntry, type ReadingRules, readOn } from './reader.ts';
import { RetentionCheck } from './retention.ts';
import { ShardList } from './shard-list.ts';
import { laneOf, type ShardName } from './shard-log.ts';
import { nextWatermark } from './watermark.ts';

/** Even an idle flow records this often how far Kinesis is known to be empty, which keeps its probes short. */
const STEP_AT_LEAST_MS = 10 * MINUTE;

const STUCK_MS = 2 * MINUTE;

export interface Proposal {
  /** Undefined if there is nothing to do. */
  step: Step | undefined;
  entries: ReadEntry[];
  /** A further step has work at once. */
  more: boolean;
  /** When time alone will bring more work. */
  nextAt: number;
}

/** Decides the next step from the logs, Kinesis and the clock. It never changes the machine. */
export class Planner {
  readonly planDigest: number;
  private readonly shards: ShardList;

  constructor(
    private readonly plan: Plan,
    private readonly shelf: Shelf,
    private readonly streams: Streams,
  ) {
    this.shards = new ShardList(plan, streams);
    this.planDigest = digest(JSON.stringify(plan));
  }

  async propose(machine: Machine, startedAt: number, runtime: Runtime): Promise<Proposal> {
    const { plan, shelf, streams, planDigest } = this;
    const previous = machine.step;
    // Taken before Kinesis is asked anything: a record that it does not show arrives after this.
    const now = runtime.now();
    const roster = await this.shards.refresh(previous, startedAt, now);
    const { cursors, sources } = roster;
    const before = new Map(previous?.cursors.map((cursor) => [laneOf(cursor), cursor]));
    const isHeld = previous?.heldBy?.why === 'unread' || previous?.heldBy?.why === 'unreachable';
    const rules: ReadingRules = {
      now,
      retention: new RetentionCheck((source) => this.shards.retentionOf(source), startedAt),
      crowded: this.isCrowded(machine, now),
      heldAt: isHeld
        ? Math.max(previous.watermark, before.get(laneOf(previous.heldBy as ShardName))?.entry.floor ?? -Infinity)
        : Infinity,
    };
    const { entries, behind, truncated } = await readOn(shelf, cursors, rules);
    const findings = await inquire({ plan, shelf, streams, runtime, roster, behind, rules });

    const leaving = cursors.filter((cursor) => isLeaving(before.get(laneOf(cursor)), cursor));
    const { nextAt, ...verdict } = nextWatermark(plan, previous, { ...findings, now, cursors, leaving });
    const newest = entries.reduce((latest, entry) => Math.max(latest, entry.newest), previous?.newest ?? -Infinity);
    for (const source of sources) source.unseen = stillUnseen(source, entries, previous?.planDigest !== planDigest);
    const events = entries.reduce((total, entry) => total + entry.events, previous?.events ?? 0);
    const step: Step = {
      at: now,
      ...verdict,
      newest,
      events,
      kept: { ...machine.kept },
      partialBefore: Math.max(roster.partialBefore, rules.retention.missedBefore),
      planDigest,
      sources,
      cursors,
      previews: [],
    };
    const owed = machine.schedule.due(step, changesRows(previous, step, entries));
    step.previews = owed.previews;

    const isNews =
      !previous ||
      step.previews.length > 0 ||
      now - previous.at >= Math.min(STEP_AT_LEAST_MS, shelf.settings.heartbeatMs) ||
      outline(step) !== outline(previous);
    return {
      step: isNews ? step : undefined,
      entries,
      // Shards that were left unread may have become the slowest.
      more: truncated || findings.outrun || (behind.size > 0 && isNews),
      nextAt: Math.min(nextAt, findings.nextAt, owed.nextAt),
    };
  }

  private isCrowded(machine: Machine, now: number): boolean {
    const { name, size, weight } = machine.engine.largestNode;
    const { crowdedKeys } = this.shelf.settings;
    const liveKeys = this.shelf.settings.liveKeys / weight;
    // Behind a shard that is stuck rather than slow, the others are read for as long as there is room.
    const isStuck = now - (machine.step?.movedAt ?? now) > STUCK_MS;
    if (size <= liveKeys) return size > Math.max(crowdedKeys / weight, isStuck ? liveKeys / 2 : 0);
    throw new FlowStoppedError(
      'limit-exceeded',
      `Node "${name}" holds ${size} keys, sessions or events, and the fire function has room for ${liveKeys}. ` +
        'Give it more memory, and the flow goes on from where it stopped.',
    );
  }
}

function isLeaving(before: Cursor | undefined, cursor: Cursor): boolean {
  if (holdsWatermark(cursor) || cursor.lastEventAt === null) return false;
  return !before || holdsWatermark(before) || before.lastEventAt !== cursor.lastEventAt;
}

function stillUnseen({ source, unseen }: SourceState, entries: ReadEntry[], planChanged: boolean): string[] | null {
  let fields = planChanged ? null : unseen;
  for (const entry of entries) {
    if (entry.source !== source || entry.events === 0) continue;
    fields = fields?.filter((field) => entry.unseen.includes(field)) ?? entry.unseen;
  }
  return fields;
}

/** What makes a step worth journalling. */
function outline({ watermark, pending, planDigest, heldBy, cursors }: Step): string {
  const shards = cursors.map((cursor) => [laneOf(cursor), cursor.state, cursor.position, cursor.waitingSince]);
  return JSON.stringify([watermark, pending, planDigest, heldBy, shards]);
}
