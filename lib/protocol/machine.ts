import { decode, encode, type Stored } from '../core/stored.ts';
import { Engine } from '../engine/engine.ts';
import { type Emission, itemId, type KeptEvent } from '../engine/items.ts';
import { outputsOf, type Program } from '../flow/plan.ts';
import { digest } from './digest.ts';
import type { NumberedStep, Step } from './journal.ts';
import type { KeptRecord, ResultRow } from './ports.ts';
import { PreviewSchedule, type SavedSchedule } from './preview-schedule.ts';
import { Publisher, type SavedPublisher, sortable } from './publisher.ts';
import type { ReadEntry } from './reader.ts';

export type Write = ResultRow | KeptRecord;

/** What reading one stored item, and previewing one row, cost a replay, in bytes of payload. */
const STEP_WEIGHT = 16 * 1024;
const ENTRY_WEIGHT = 512;
const PREVIEW_WEIGHT = 64;
/** Going through the state for a preview costs a replay as much as reading this share of a snapshot. */
const PREVIEW_SHARE = 1 / 16;

interface Snapshot {
  index: number;
  step: Step;
  engine: Stored;
  publisher: SavedPublisher;
  schedule: SavedSchedule;
  kept: Record<KeptEvent['kind'], number>;
  rewriteAll: string[];
}

export function keptRecord({ event: _parsed, ...event }: KeptEvent, keptAt: number): KeptRecord {
  const identity = digest(`${event.node} ${itemId({ time: event.time ?? 0, order: event.order })}`);
  return { ...event, keptAt, id: `${sortable(event.order[2])}-${identity.toString(36)}` };
}

/** Whether anything that provisional rows depend on differs from the step before. */
export function changesRows(previous: Step | undefined, step: Step, entries: ReadEntry[]): boolean {
  return (
    entries.some(({ events }) => events > 0) || (previous !== undefined && previous.planDigest !== step.planDigest)
  );
}

/** All state of the fire function, as a pure function of the journal. It is warm state, or rebuilt from a snapshot. */
export class Machine {
  /** The last step applied. */
  index = 0;
  step: Step | undefined;
  kept = { late: 0, rejected: 0 };
  readonly engine: Engine;
  readonly schedule: PreviewSchedule;
  /** What a replay from the last snapshot would read: how much, and the oldest of it. */
  backlog = { weight: 0, since: Infinity, hasIdleRows: false };
  snapshotBytes = 0;
  private readonly publisher: Publisher;
  /** Outputs whose provisional rows another deployment wrote, perhaps differently. */
  private rewriteAll: string[] = [];

  constructor(
    private readonly program: Program,
    snapshot?: Uint8Array,
  ) {
    const saved = snapshot && decode<Snapshot>(snapshot);
    this.engine = new Engine(program);
    this.publisher = new Publisher(program.plan, saved?.publisher);
    this.schedule = new PreviewSchedule(program.plan, saved?.schedule);
    if (!saved) return;
    this.engine.restore(saved.engine);
    ({ index: this.index, step: this.step, kept: this.kept, rewriteAll: this.rewriteAll } = saved);
    this.snapshotBytes = snapshot.length;
    this.backlog.since = saved.step.at;
  }

  /** Gives the step's writes, always the same and in the same order. Stopping midway ruins the machine. */
  *apply(at: NumberedStep, entries: ReadEntry[]): Iterable<Write> {
    const { engine, backlog } = this;
    const { step } = at;
    const outputs = outputsOf(this.program.plan).map(({ name }) => name);
    if (changesRows(this.step, step, entries)) this.schedule.noteChange();
    if (this.step && this.step.planDigest !== step.planDigest) this.rewriteAll = outputs;
    backlog.weight += STEP_WEIGHT;
    backlog.since = Math.min(backlog.since, step.at);
    for (const { payload, writtenAt } of entries) {
      backlog.weight += ENTRY_WEIGHT + payload.length;
      backlog.since = Math.min(backlog.since, writtenAt);
    }

    yield* this.writesOf(at, engine.absorb(entries));
    yield* this.writesOf(at, engine.advance(step.watermark));
    yield* this.publisher.withdrawals(at);
    yield* this.preview(at, new Map(step.previews.filter(([output]) => outputs.includes(output))));
    this.index = at.index;
    this.step = step;
  }

  snapshot(): Uint8Array {
    const { index, kept, rewriteAll } = this;
    const step = this.step as Step;
    const [engine, publisher, schedule] = [this.engine.save(), this.publisher.save(), this.schedule.save()];
    const room = this.snapshotBytes + this.backlog.weight * 2;
    return encode({ index, step, engine, publisher, schedule, kept, rewriteAll } satisfies Snapshot, room);
  }

  noteSnapshot(bytes: number): void {
    this.snapshotBytes = bytes;
    this.backlog = { weight: 0, since: (this.step as Step).at, hasIdleRows: false };
  }

  private *writesOf(at: NumberedStep, emissions: Iterable<Emission>): Iterable<Write> {
    for (const emission of emissions) {
      if (emission.type === 'rows') yield* this.publisher.final(at, emission.output, emission);
      else {
        for (const event of emission.events) {
          this.kept[event.kind]++;
          yield keptRecord(event, at.step.at);
        }
      }
    }
  }

  private *preview(at: NumberedStep, causes: Map<string, Step['previews'][number][1]>): Iterable<Write> {
    if (!causes.size) return;
    const { engine, schedule } = this;
    const preview = engine.preview([...causes.keys()], at.step.at, at.step.newest, schedule.unchangedSince(causes));
    this.backlog.weight += this.snapshotBytes * PREVIEW_SHARE;
    const rewriteAll = this.rewriteAll.some((output) => causes.has(output));
    for (const row of this.publisher.preview(at, causes, preview, rewriteAll)) {
      this.backlog.weight += PREVIEW_WEIGHT;
      this.backlog.hasIdleRows ||= row?.firedBy === 'idle';
      if (row) yield row;
    }
    this.rewriteAll = this.rewriteAll.filter((output) => !causes.has(output));
    this.schedule.notePreviews(causes, at.step.at, preview.nextAt());
  }
}
