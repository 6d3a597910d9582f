import type { Client, Result } from '../client/index.ts';
import { messageOf } from '../core/errors.ts';
import { MINUTE, SECOND } from '../core/time.ts';
import { type NodePlan, nodeNamed, type Plan } from '../flow/plan.ts';
import type { FlowStatus } from '../protocol/reports.ts';
import type { TimedRow } from './chart.ts';
import { MOST_ROWS } from './table.ts';

/** How long after a row is written the time index is trusted to show it. */
const INDEX_LAG_MS = 2 * SECOND;
const FIRST_GLIMPSE_ROWS = 1000;
const MARKS = { watermark: 'final', idle: 'provisional', early: 'provisional', late: 'revised' };

function feedRow({ row, time, window, firedBy, partial }: Result, { latenessMs }: NodePlan): TimedRow {
  const mark = firedBy === 'watermark' && latenessMs > 0 ? 'on time' : MARKS[firedBy];
  return { row, time, window, mark: partial ? `${mark}, partial` : mark, provisional: mark === 'provisional' };
}

/** Events that pass straight through come out at once, however old they are. */
function waitsForWatermark(plan: Plan, node: NodePlan): boolean {
  if ('window' in node || node.type === 'sort' || node.type === 'process') return true;
  return node.from.some((name) => waitsForWatermark(plan, nodeNamed(plan, name)));
}

/** An output's newest rows, kept current by reading again only the times at which rows can still change. */
export class ResultFeed {
  /** Newest window first, and in rank order within it. */
  rows: TimedRow[] = [];
  reads = 0;
  failure: string | undefined;
  private settledBefore: number | undefined;
  private steps: { step: number; watermark: number | null; seenAt: number }[] = [];
  private last = { step: -1, endedAt: -Infinity, tookMs: 0, repeats: 0 };
  private reading = false;

  constructor(
    private readonly client: Pick<Client, 'query'>,
    private readonly plan: Plan,
    private readonly output: NodePlan,
    private readonly now: () => number = Date.now,
  ) {}

  /** Reads if it is time to. A step is announced before its rows are written, so the last one is read again, ever less often. */
  async refresh({ step, watermark }: Pick<FlowStatus, 'step' | 'watermark'>): Promise<void> {
    const startedAt = this.now();
    if (this.steps.at(-1)?.step !== step) this.steps.push({ step, watermark, seenAt: startedAt });
    const repeats = step === this.last.step ? this.last.repeats + 1 : 0;
    const pause = Math.max(2 * this.last.tookMs, repeats && Math.min(MINUTE, 250 * 2 ** repeats));
    if (this.reading || startedAt < this.last.endedAt + pause) return;
    this.reading = true;
    try {
      const whole = repeats === 1 && !waitsForWatermark(this.plan, this.output);
      await this.read(whole ? undefined : this.settledBefore);
      this.settle(startedAt);
      this.failure = undefined;
    } catch (error) {
      this.failure = messageOf(error);
    }
    this.reading = false;
    this.last = { step, endedAt: this.now(), tookMs: this.now() - startedAt, repeats };
  }

  private async read(from: number | undefined): Promise<void> {
    const settled = from === undefined ? [] : this.rows.filter(({ time }) => time < from);
    const fresh: TimedRow[] = [];
    const publish = (): void => {
      const ordered = fresh.toReversed().sort((a, b) => b.time - a.time);
      this.rows = [...ordered, ...settled].slice(0, MOST_ROWS);
      this.reads++;
    };
    const query = { output: this.output.name, from, newestFirst: true, limit: MOST_ROWS };
    for await (const result of this.client.query(query)) {
      if (fresh.push(feedRow(result, this.output)) === FIRST_GLIMPSE_ROWS && !this.rows.length) publish();
    }
    publish();
  }

  /** A step's rows are all written once a later step exists. */
  private settle(readAt: number): void {
    const later = this.steps.findLastIndex(({ seenAt }) => seenAt <= readAt - INDEX_LAG_MS);
    if (later < 1) return;
    const { watermark } = this.steps[later - 1];
    if (watermark !== null) this.settledBefore = watermark - this.output.latenessMs - SECOND;
    this.steps = this.steps.slice(later);
  }
}
