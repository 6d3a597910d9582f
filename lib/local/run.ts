import { InputError } from '../core/errors.ts';
import { Engine } from '../engine/engine.ts';
import { type Emission, type Item, itemId, type KeptEvent } from '../engine/items.ts';
import { outputsOf, type Program, sourcesOf } from '../flow/plan.ts';
import { liveSteps } from './live-steps.ts';
import { Feed, type RunInput } from './run-feed.ts';
import { RevisableRows } from './run-final-rows.ts';
import { completeSteps, replaySteps, type Steps } from './run-steps.ts';
import type { UnseenField } from './run-unseen.ts';

export type { RunInput } from './run-feed.ts';

/**
 * `complete`: nothing is late. `replay`: the watermark advances after every event. Both give only final rows.
 * `live`: as `replay`, but the clock runs, and each row and revision is given as soon as it exists.
 */
export type RunMode = 'complete' | 'replay' | 'live';

export type RunEvent =
  | { type: 'rows' | 'withdrawn'; output: string; items: Item[] }
  /** Each reason starts with the file and line. The bytes last until the next event is asked for. */
  | { type: 'kept'; events: KeptEvent[] }
  | { type: 'warning'; message: string }
  /** A piece of input, or a tick of the clock, is done. */
  | { type: 'progress'; events: number; bytes: number };

/** A live run names the fields that it has not seen once this many events have come. */
const EVENTS_BEFORE_WARNING = 1000;

class Run {
  private readonly revisable = new Map<string, RevisableRows>();
  /** The number of events at which a live source's fields are next looked at. */
  private readonly nextLook = new Map<Feed, number>();
  private readonly warned = new Set<string>();

  constructor(
    program: Program,
    private readonly engine: Engine,
    private readonly feeds: Feed[],
    private readonly mode: RunMode,
  ) {
    for (const { name, latenessMs } of outputsOf(program.plan)) {
      if (mode === 'replay' && latenessMs > 0) this.revisable.set(name, new RevisableRows(latenessMs));
    }
  }

  async *through(steps: Steps): AsyncIterable<RunEvent> {
    for await (const step of steps) {
      yield* this.report(step);
      if (this.mode === 'live') yield* this.warnEarly();
    }
    // Rows that would be wrong are not printed, except that a live input cannot be run again.
    if (this.mode !== 'live') yield* this.checkFields();
    yield* this.report(this.engine.advance(Infinity));
    if (this.mode === 'live') yield* this.checkFields();
  }

  private *report(emissions: Iterable<Emission>): Iterable<RunEvent> {
    const withdrawn = new Map<string, Map<string, Item>>();
    yield* this.warn(this.feeds.flatMap(({ warnings }) => warnings.splice(0)));
    for (const emission of emissions) {
      if (emission.type === 'kept') {
        yield { type: 'kept', events: emission.events.map((event) => this.located(event)) };
        continue;
      }
      const { output, change, items } = emission;
      const revisable = this.revisable.get(output);
      if (revisable) {
        revisable.apply(emission);
      } else if (change === 'retract') {
        const gone = withdrawn.get(output) ?? new Map<string, Item>();
        for (const item of items) gone.set(itemId(item), item);
        withdrawn.set(output, gone);
      } else {
        const gone = withdrawn.get(output);
        if (gone?.size) for (const item of items) gone.delete(itemId(item));
        yield { type: 'rows', output, items };
      }
    }
    for (const [output, gone] of withdrawn)
      if (gone.size > 0) yield { type: 'withdrawn', output, items: [...gone.values()] };
    for (const [output, rows] of this.revisable)
      yield { type: 'rows', output, items: rows.release(this.engine.watermark) };
    const total = (count: (feed: Feed) => number): number => this.feeds.reduce((sum, feed) => sum + count(feed), 0);
    yield { type: 'progress', events: total((feed) => this.eventsOf(feed)), bytes: total((feed) => feed.bytesRead) };
  }

  private located(event: KeptEvent): KeptEvent {
    const [, lane, line] = event.order;
    const file = this.feeds.map((feed) => feed.fileOf(lane)).find((name) => name !== undefined);
    return file === undefined ? event : { ...event, reason: `${file}, line ${line}: ${event.reason}` };
  }

  private eventsOf({ source }: Feed): number {
    return this.engine.progress(source.name).events;
  }

  private async unseenIn(feed: Feed): Promise<UnseenField[]> {
    const { unseenFields } = this.engine.progress(feed.source.name);
    if (unseenFields.length === 0 || !feed.sample) return [];
    return (await import('./run-unseen.ts')).explainUnseen(feed, unseenFields);
  }

  private *warn(messages: string[]): Iterable<RunEvent> {
    for (const message of messages) {
      if (!this.warned.has(message)) yield { type: 'warning', message };
      this.warned.add(message);
    }
  }

  /** A live input may never end, so likely mistakes are named at the first event. */
  private async *warnEarly(): AsyncIterable<RunEvent> {
    for (const feed of this.feeds) {
      const events = this.eventsOf(feed);
      if (events < (this.nextLook.get(feed) ?? 1)) continue;
      const seenMany = events >= EVENTS_BEFORE_WARNING;
      this.nextLook.set(feed, seenMany ? Infinity : EVENTS_BEFORE_WARNING);
      const unseen = await this.unseenIn(feed);
      yield* this.warn(unseen.filter(({ isMistake }) => isMistake || seenMany).map(({ message }) => message));
    }
  }

  private async *checkFields(): AsyncIterable<RunEvent> {
    const unseen = (await Promise.all(this.feeds.map((feed) => this.unseenIn(feed)))).flat();
    const mistakes = unseen.filter(({ isMistake }) => isMistake);
    if (mistakes.length > 0) throw new InputError(mistakes.map(({ message }) => message).join('\n'));
    yield* this.warn(unseen.map(({ message }) => message));
  }
}

/** Runs a flow on files or streams. A source's inputs are read in the order given. */
export async function* runFlow(
  program: Program,
  inputs: RunInput[],
  mode: RunMode = 'complete',
  clock: () => number = Date.now,
): AsyncIterable<RunEvent> {
  // Files arrive all at once, so that ties go the same way on every run.
  const start = clock();
  const arrival = mode === 'live' ? clock : () => start;
  const unfed = new Engine(program);
  const feeds = sourcesOf(program.plan).map((source) => {
    const files = inputs.filter((input) => input.source === source.name);
    return new Feed(source, files, unfed.progress(source.name).unseenFields, arrival);
  });
  try {
    await Promise.all(feeds.map((feed) => feed.prepare()));
    const layouts = feeds.flatMap(({ source, csv }) => (csv ? [[source.name, csv] as const] : []));
    const engine = layouts.length > 0 ? new Engine(program, { csv: Object.fromEntries(layouts) }) : unfed;
    const steps = {
      complete: () => completeSteps(engine, feeds),
      replay: () => replaySteps(engine, feeds, start),
      live: () => liveSteps(engine, feeds, clock),
    }[mode]();
    yield* new Run(program, engine, feeds, mode).through(steps);
  } finally {
    // A live stream may be waiting for data; its owner ends it.
    if (mode !== 'live') await Promise.all(feeds.map((feed) => feed.close()));
  }
}
