import { InputError } from '../core/errors.ts';
import { LATEST_TIME } from '../core/time.ts';
import type { Value } from '../core/values.ts';
import { NEWLINE } from '../decode/bytes.ts';
import { TimeParser } from '../decode/time-parser.ts';
import { Engine } from '../engine/engine.ts';
import type { Emission, KeptEvent } from '../engine/items.ts';
import { parseSpan } from '../flow/duration.ts';
import { outputsOf, type Program, type SourcePlan, sourcesOf } from '../flow/plan.ts';
import type { FiredBy } from '../protocol/ports.ts';
import { SourceWatermarks } from './run-watermark.ts';
import { recordInput } from './testing-events.ts';
import { TestResults } from './testing-results.ts';

/** Epoch milliseconds, ISO 8601 text or a Date. */
export type Instant = number | string | Date;

export interface TestOptions {
  /** Where the clock starts. Without it, the clock is at least the time of the newest event. */
  now?: Instant;
  /** With `manual`, events leave the watermark where it is. The default is `events`. */
  watermark?: 'events' | 'manual';
}

export interface TestResult<R> {
  row: R;
  firedBy: FiredBy;
}

export interface TestKeptEvent {
  event: Value;
  reason: string;
  node: string;
}

/** An event, or a record's text or bytes, or a list of these. */
type Pushed<Event> = Event | string | Uint8Array | readonly (Event | string | Uint8Array)[];

function millisecondsOf(instant: Instant): number {
  return new TimeParser({ unit: 'ms' }).fromValue(instant instanceof Date ? instant.getTime() : instant);
}

function pick(kind: string, names: string[], wanted: PropertyKey | undefined): string {
  const name = wanted ?? (names.length === 1 ? names[0] : undefined);
  if (typeof name === 'string' && names.includes(name)) return name;
  const problem = wanted === undefined ? `several ${kind}s` : `no ${kind} "${String(wanted)}"`;
  throw new InputError(`The flow has ${problem}. Name one of: ${names.join(', ')}.`);
}

/** A flow on one shard for each source, with a clock that moves only when it is told to. */
export class FlowTest<Rows, Events> {
  private readonly engine: Engine;
  private readonly sources: SourcePlan[];
  private readonly outputs: string[];
  private readonly watermarks: SourceWatermarks;
  private readonly written: TestResults;
  private readonly followsEvents: boolean;
  private readonly earlyAt = new Map<string, number>();
  private clock: number;
  /** How far `advanceClock` has moved the clock. Only this time counts toward `idle.after` and `early`. */
  private waited = 0;
  private lastMove = { watermark: -Infinity, waited: 0 };
  private nextLine = 1;

  constructor(
    private readonly program: Program,
    private readonly options: TestOptions,
  ) {
    this.engine = new Engine(program);
    this.sources = sourcesOf(program.plan);
    this.outputs = outputsOf(program.plan).map(({ name }) => name);
    this.written = new TestResults(this.outputs);
    this.followsEvents = options.now === undefined && this.sources.every(({ time }) => 'field' in time);
    this.clock = millisecondsOf(options.now ?? 0);
    this.watermarks = new SourceWatermarks(this.engine, this.sources, this.clock);
  }

  /** In epoch milliseconds; -Infinity at first. */
  get watermark(): number {
    return this.engine.watermark;
  }

  get now(): number {
    return this.clock;
  }

  /** Sends events to the flow's only source, or to the named one. */
  push(events: Pushed<Events[keyof Events]>): this;
  push<Source extends keyof Events>(source: Source, events: Pushed<Events[Source]>): this;
  push(...args: [unknown] | [PropertyKey, unknown]): this {
    const names = this.sources.map(({ name }) => name);
    const source = this.sources[names.indexOf(pick('source', names, args.length === 2 ? args[0] : undefined))];
    for (const event of [args.at(-1)].flat()) this.pushOne(source, event as object | string);
    return this;
  }

  /** Closes what is due at this time. The watermark never falls. */
  advanceWatermark(to: Instant): this {
    this.step(this.engine.advance(millisecondsOf(to)));
    return this;
  }

  /** Lets time pass without events, by a duration such as `30s` or by milliseconds. */
  advanceClock(by: string | number): this {
    const span = typeof by === 'number' ? { ms: by } : parseSpan(by);
    if (!span || !('ms' in span) || !(span.ms >= 0)) throw new InputError(`"${by}" is not a duration such as 30s.`);
    this.clock += span.ms;
    this.waited += span.ms;
    if (this.options.watermark !== 'manual') this.step(this.engine.advance(this.watermarks.current(this.clock)));
    this.writeProvisional();
    return this;
  }

  /** Ends the input: every window closes and every timer fires. */
  end(): this {
    this.step(this.engine.advance(Infinity));
    return this;
  }

  /** The rows of closed windows as they now stand, in time order. */
  rows(): Rows[keyof Rows][];
  rows<Output extends keyof Rows>(output: Output): Rows[Output][];
  rows(output?: keyof Rows): unknown[] {
    return this.written.read(pick('output', this.outputs, output), false).map(({ item }) => item.row);
  }

  /** What the results table would hold, `idle` and `early` rows included. */
  results(): TestResult<Rows[keyof Rows]>[];
  results<Output extends keyof Rows>(output: Output): TestResult<Rows[Output]>[];
  results(output?: keyof Rows): TestResult<unknown>[] {
    const written = this.written.read(pick('output', this.outputs, output), true);
    return written.map(({ item, firedBy }) => ({ row: item.row, firedBy }));
  }

  late(): TestKeptEvent[] {
    return this.kept('late');
  }

  rejected(): TestKeptEvent[] {
    return this.kept('rejected');
  }

  private kept(kind: KeptEvent['kind']): TestKeptEvent[] {
    return this.written.kept
      .filter((kept) => kept.kind === kind)
      .map(({ event, reason, node }) => ({ event, reason, node }));
  }

  private get newest(): number {
    return Math.max(...this.sources.map(({ name }) => this.engine.progress(name).newest));
  }

  private pushOne(source: SourcePlan, event: object | string): void {
    const { engine, watermarks } = this;
    const input = recordInput(event, source, this.followsEvents ? LATEST_TIME : this.clock, this.nextLine);
    this.nextLine += input.bytes.filter((byte) => byte === NEWLINE).length;
    const isFirst = this.newest === -Infinity;
    const ceiling = this.options.watermark === 'manual' ? engine.watermark : watermarks.ceiling(source, this.clock);
    this.step(engine.replay(source.name, input, ceiling));
    if (this.followsEvents) this.catchUp(isFirst ? this.newest : Math.max(this.newest, this.clock));
    watermarks.heard(source, this.clock);
  }

  /** Moves the clock to an event's time without letting time pass, so that nothing turns idle by it. */
  private catchUp(time: number): void {
    if (time === -Infinity) return;
    this.watermarks.skip(time - this.clock);
    this.clock = time;
  }

  private step(emissions: Iterable<Emission>): void {
    this.written.apply(emissions);
    const { watermark } = this.engine;
    if (watermark === this.lastMove.watermark) return;
    this.lastMove = { watermark, waited: this.waited };
    this.written.withdrawBefore(watermark);
  }

  private writeProvisional(): void {
    const { clock, waited, sources } = this;
    const isIdle = waited - this.lastMove.waited >= Math.min(...sources.map(({ idle }) => idle.afterMs));
    for (const { name, earlyMs } of outputsOf(this.program.plan)) {
      const isEarly = earlyMs !== undefined && waited >= (this.earlyAt.get(name) ?? 0) + earlyMs;
      if (isEarly) this.earlyAt.set(name, waited);
      if (!isEarly && !isIdle) continue;
      const { emissions } = this.engine.preview([name], clock, this.newest);
      this.written.replaceProvisional(name, emissions, isIdle ? 'idle' : 'early');
    }
  }
}
