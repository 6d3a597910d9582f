import type { Window } from '../../lib/core/time.ts';
import type { ResultRow } from '../../lib/protocol/ports.ts';
import type { FlowStatus } from '../../lib/protocol/reports.ts';
import { byCodePoint } from '../model/aggregates.ts';
import { differences } from '../model/compare.ts';
import { millis } from '../model/definition.ts';
import { type Missed, Model, type ModelEvent } from '../model/model.ts';
import type { SentEvent } from './producer.ts';
import { isFinal } from './watch.ts';
import type { World } from './world.ts';

const byArrival = (a: SentEvent, b: SentEvent) =>
  a.arrival - b.arrival || byCodePoint(a.source, b.source) || byCodePoint(a.shard, b.shard);

/** Accounts for every event sent, once the flow has come to rest. */
export class Accounts {
  readonly problems: string[] = [];
  private readonly events: (ModelEvent & SentEvent)[];
  private readonly rows: ResultRow[];
  private readonly lateLines: string[];

  constructor(
    private readonly world: World,
    private readonly sent: SentEvent[],
    private readonly status: FlowStatus,
  ) {
    this.rows = world.results.rows();
    this.lateLines = this.keptLines('late');
    this.events = sent
      .toSorted(byArrival)
      .flatMap((event, rank) => (event.row ? [{ ...event, row: event.row, rank, seen: -Infinity }] : []));
    this.checkKept();
    this.checkRows();
  }

  wrongTotals(): string[] {
    const { events, late, rejected } = this.status;
    const counted = `${[events, late, rejected]}`;
    const real = `${[this.sent.length, this.lateLines.length, this.keptLines('rejected').length]}`;
    return counted === real ? [] : [`the status counts ${counted} events, late and rejected, not ${real}`];
  }

  private keptLines(kind: 'late' | 'rejected'): string[] {
    return this.world.kept.events(kind).map(({ bytes }) => Buffer.from(bytes).toString());
  }

  private expect(holds: boolean, problem: string): void {
    if (!holds) this.problems.push(problem);
  }

  private checkKept(): void {
    const { sent, lateLines } = this;
    const rejected = this.keptLines('rejected').sort();
    const unreadable = sent.flatMap(({ row, line }) => (row ? [] : line)).sort();
    this.expect(`${rejected}` === `${unreadable}`, `rejected [${rejected}] instead of [${unreadable}]`);
    for (const line of new Set(lateLines)) {
      const tardy = this.events.filter((event) => event.line === line && !event.punctual).length;
      const kept = lateLines.filter((other) => other === line).length;
      this.expect(kept <= tardy, `kept as late ${kept} times, but sent too late ${tardy} times: ${line}`);
    }
  }

  /** Only an event that was kept as late may be absent from a window, and only from one that has expired. */
  private readonly missed: Missed = ({ node, event, window }) => {
    const { line } = event as ModelEvent & SentEvent;
    // The node behind a dedupe shows what became of the event.
    if (this.world.nodes[node].type === 'dedupe') return false;
    if (this.sent.some((copy) => copy.line === line && copy.punctual)) return false;
    if (!this.lateLines.includes(line) || this.witnessed(node, event, window)) return false;
    const expiry = (window?.end ?? event.time) + millis(this.world.nodes[node].window?.allowedLateness);
    this.expect(expiry <= (this.status.watermark ?? -Infinity), `late for an open window of ${node}: ${line}`);
    return true;
  };

  private witnessed(node: string, event: ModelEvent, window: Window | undefined): boolean {
    return this.rows.some(
      ({ output, row, window: { start, end } = {} }) =>
        (output === node || output === `${node}Witness`) &&
        (!window || (start === window.start && end === window.end)) &&
        (BigInt((row?.bits ?? 0) as number) & BigInt(event.row.bit as number)) !== 0n,
    );
  }

  private checkRows(): void {
    const { world, events, missed, rows } = this;
    const newest = Math.max(...events.map(({ time }) => time));
    const watermark = this.status.watermark ?? -Infinity;
    const all = new Model(world.nodes, events, Infinity, { missed, orderedBelow: Math.max(watermark, newest + 1) });
    const closed = new Model(world.nodes, events, watermark, { missed });
    for (const output of all.outputs()) {
      const written = rows.filter((row) => row.output === output);
      const compare = (what: string, some: ResultRow[], model: Model) =>
        differences(
          some.map(({ row }) => row ?? {}),
          model.rows(output),
        ).map((line) => `${what} of ${output}: ${line}`);
      this.problems.push(...compare('rows', written, all), ...compare('final rows', written.filter(isFinal), closed));
    }
    const missing = [...all.late].map((event) => (event as ModelEvent & SentEvent).line);
    for (const line of this.lateLines) {
      const resent = events.filter((event) => event.line === line).length > 1;
      this.expect(resent || missing.includes(line), `kept as late, but it missed no window: ${line}`);
    }
  }
}
