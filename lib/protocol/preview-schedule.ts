import { SECOND } from '../core/time.ts';
import { outputsOf, type Plan, sourcesOf } from '../flow/plan.ts';
import { holdsWatermark, type Provisional, type Step } from './journal.ts';

/** While the watermark stands still and events keep coming, idle rows are rewritten at most this often. */
const IDLE_REWRITE_MS = 5 * SECOND;

/** For one output and cause: when it was last previewed, and from when a preview would differ. */
interface Turn {
  lastAt: number;
  staleAt: number;
}

export type SavedSchedule = [output: string, cause: Provisional, turn: Turn][];

const nameOf = (output: string, cause: Provisional): string => `${cause} ${output}`;

/** Says when open windows are owed `idle` and `early` rows. */
export class PreviewSchedule {
  private readonly turns: SavedSchedule;
  private readonly idleAfterMs: number;
  private readonly earlyMs: Map<string, number | undefined>;

  constructor(plan: Plan, saved: SavedSchedule = []) {
    const known = new Map(saved.map(([output, cause, turn]) => [nameOf(output, cause), turn]));
    this.idleAfterMs = Math.min(...sourcesOf(plan).map(({ idle }) => idle.afterMs));
    this.earlyMs = new Map(outputsOf(plan).map(({ name, earlyMs }) => [name, earlyMs]));
    this.turns = [...this.earlyMs].flatMap(([output, earlyMs]) =>
      (earlyMs ? (['idle', 'early'] as const) : (['idle'] as const)).map((cause): SavedSchedule[number] => [
        output,
        cause,
        known.get(nameOf(output, cause)) ?? { lastAt: -Infinity, staleAt: Infinity },
      ]),
    );
  }

  /** The previews that this step should make, and when the next one falls due. */
  due(step: Step, changed: boolean): { previews: Step['previews']; nextAt: number } {
    const previews = new Map<string, Provisional>();
    let nextAt = Infinity;
    for (const [output, cause, { lastAt, staleAt }] of this.turns) {
      const allowedAt = cause === 'idle' ? this.idleAt(step, lastAt) : nextMultiple(lastAt, this.earlyMs.get(output));
      const dueAt = Math.max(allowedAt, changed ? step.at : staleAt);
      if (dueAt > step.at) nextAt = Math.min(nextAt, dueAt);
      else if (!previews.has(output)) previews.set(output, cause);
    }
    return { previews: [...previews], nextAt };
  }

  noteChange(): void {
    for (const [, , turn] of this.turns) turn.staleAt = -Infinity;
  }

  /** The time of the oldest of these outputs' last previews, or -Infinity if an event has come since. */
  unchangedSince(causes: Map<string, Provisional>): number {
    const turns = this.turns.filter(([output, cause]) => causes.get(output) === cause);
    return Math.min(...turns.map(([, , { lastAt, staleAt }]) => (staleAt > -Infinity ? lastAt : -Infinity)));
  }

  notePreviews(causes: Map<string, Provisional>, at: number, staleAt: number): void {
    for (const [output, cause, turn] of this.turns) {
      if (causes.get(output) === 'idle' || causes.get(output) === cause) Object.assign(turn, { lastAt: at, staleAt });
    }
  }

  save(): SavedSchedule {
    return this.turns;
  }

  private idleAt(step: Step, lastAt: number): number {
    if (!step.cursors.some(holdsWatermark)) return step.at;
    return Math.max(step.movedAt + this.idleAfterMs, lastAt + Math.min(this.idleAfterMs, IDLE_REWRITE_MS));
  }
}

function nextMultiple(time: number, interval = 1): number {
  return (Math.floor(time / interval) + 1) * interval;
}
