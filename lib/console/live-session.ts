import type { Client } from '../client/index.ts';
import { messageOf } from '../core/errors.ts';
import { SECOND } from '../core/time.ts';
import { groupFieldsOf, nodeNamed, outputsOf, type Plan, sourcesOf } from '../flow/plan.ts';
import type { FlowStatus } from '../protocol/reports.ts';
import type { ChartView, RunningView, TableKind } from './api.ts';
import { type ChartHints, chartOf } from './chart.ts';
import { ResultFeed } from './result-feed.ts';
import { keptRow, MOST_KEPT_EVENTS, type TableRow } from './table.ts';
import { timelineOf } from './timeline.ts';

const RATE_POINTS = 60;
/** Counts rise a batch at a time, so a rate is taken over this many readings. */
const RATE_READINGS = 3;

export type Watched = Pick<Client, 'deployment' | 'status' | 'query' | 'late' | 'rejected'>;

/** A top-n passes on its input's rows, so they are told apart by its input's groups as well as its own. */
function chartHints(plan: Plan, name: string): ChartHints {
  const node = nodeNamed(plan, name);
  let hints: ChartHints = { labels: groupFieldsOf(plan, name), measures: [] };
  if (node.type === 'aggregate') hints.measures = node.measures.map((measure) => measure.name);
  else if (node.from.length === 1 && node.type !== 'process') hints = chartHints(plan, node.from[0]);
  if (node.type === 'topN') {
    const labels = hints.labels.length ? hints.labels : ['topN'];
    hints = { labels: [...new Set([...node.groupBy, ...labels])], measures: node.orderBy.map(({ field }) => field) };
  }
  const renames = new Map(node.rename);
  const renamed = (fields: string[]): string[] => fields.map((field) => renames.get(field) ?? field);
  return { labels: renamed(hints.labels), measures: renamed(hints.measures) };
}

/** What the page shows of one running flow. It reads only while a page is asking. */
export class LiveSession {
  readonly plan: Plan;
  private readonly id = crypto.randomUUID();
  private readonly feeds: Map<string, ResultFeed>;
  private shown: ResultFeed | undefined;
  private reading: { at: number; status: Promise<FlowStatus> } | undefined;
  private counts: { at: number; events: number }[] = [];
  private readonly kept = new Map<TableKind, { key: string; rows: Promise<TableRow[]> }>();

  constructor(
    private readonly client: Watched,
    private readonly statusEveryMs: number,
  ) {
    this.plan = client.deployment.plan;
    this.feeds = new Map(outputsOf(this.plan).map((node) => [node.name, new ResultFeed(client, this.plan, node)]));
  }

  async view(): Promise<{ running?: RunningView; notes: string[] }> {
    let status: FlowStatus;
    try {
      status = await this.status();
    } catch (error) {
      return { notes: [`The flow cannot be reached: ${messageOf(error)}`] };
    }
    const feed = this.shown;
    feed?.refresh(status);
    const notes = status.unseenFields.map(({ source, field }) => `No event of ${source} has had the field "${field}".`);
    return {
      notes: feed?.failure ? [...notes, `The results cannot be read: ${feed.failure}`] : notes,
      running: {
        version: `${this.id} ${status.step} ${feed?.reads}`,
        status,
        sources: sourcesOf(this.plan).map(({ name, time, idle }) => ({
          name,
          outOfOrderness: time.mode === 'event' ? time.outOfOrderness : 0,
          idleAfterMs: idle.afterMs,
          advance: idle.advance,
        })),
        outputs: [...this.feeds.keys()],
        rates: this.rates(status),
        timeline: timelineOf(this.plan, status),
      },
    };
  }

  async table(kind: TableKind, output: string): Promise<TableRow[]> {
    if (kind === 'rows') {
      this.shown = this.feeds.get(output);
      return this.shown?.rows ?? [];
    }
    const status = await this.status();
    const key = `${status[kind]}`;
    let kept = this.kept.get(kind);
    // The count is announced before the events are stored, so a short list is not the last word.
    if (kept?.key !== key || (await kept.rows.catch(() => [])).length < Math.min(status[kind], MOST_KEPT_EVENTS)) {
      kept = { key, rows: this.readKept(kind) };
      this.kept.set(kind, kept);
    }
    return kept.rows;
  }

  chart(output: string, measure: string): ChartView {
    const feed = this.feeds.get(output);
    return chartOf(feed?.rows ?? [], feed ? chartHints(this.plan, output) : { labels: [], measures: [] }, measure);
  }

  private async readKept(kind: 'late' | 'rejected'): Promise<TableRow[]> {
    const rows: TableRow[] = [];
    for await (const event of this.client[kind]({ newestFirst: true, limit: MOST_KEPT_EVENTS })) {
      rows.push(keptRow(event));
    }
    return rows;
  }

  private status(): Promise<FlowStatus> {
    if (!this.reading || Date.now() >= this.reading.at + this.statusEveryMs) {
      this.reading = { at: Date.now(), status: this.client.status() };
    }
    return this.reading.status;
  }

  private rates({ events }: FlowStatus): number[] {
    const at = this.reading?.at ?? 0;
    if (at >= (this.counts.at(-1)?.at ?? 0) + SECOND) {
      this.counts = [...this.counts.slice(-RATE_POINTS), { at, events }];
    }
    return this.counts.slice(1).map((count, i) => {
      const earlier = this.counts[Math.max(0, i + 1 - RATE_READINGS)];
      return (Math.max(0, count.events - earlier.events) * SECOND) / (count.at - earlier.at);
    });
  }
}
