import { keyText } from '../../lib/core/json.ts';
import { encode } from '../../lib/core/stored.ts';
import { DAY, LATEST_TIME } from '../../lib/core/time.ts';
import type { Row } from '../../lib/core/values.ts';
import { Combiner } from '../../lib/engine/combiner.ts';
import { byCodePoint } from './aggregates.ts';
import { differences } from './compare.ts';
import { millis, type Nodes } from './definition.ts';
import { Harness, inputOf, type Line } from './harness.ts';
import { Model, type ModelEvent } from './model.ts';
import { programOfNodes } from './program.ts';
import { Random } from './random.ts';
import { randomEvents, type TestEvent } from './random-events.ts';
import { RandomFlow } from './random-flow.ts';
import { SCALES } from './scales.ts';

type Event = TestEvent & Line & { rank: number };

const inArrivalOrder = (a: Omit<Event, 'rank'>, b: Omit<Event, 'rank'>) =>
  a.arrival - b.arrival || byCodePoint(a.lane, b.lane);

/** Takes one random flow and its events through the engine, in random batches, and compares it with the model. */
export class Trial {
  readonly problems: string[] = [];
  readonly story: string[] = [];
  private readonly random: Random;
  private readonly nodes: Nodes;
  private readonly sources: string[];
  private readonly mode: 'file' | 'batches' | 'replay' | 'shards';
  private readonly events: Event[];
  private readonly harness: Harness;
  private readonly combiners = new Map<string, Combiner>();
  private readonly read: (ModelEvent & { line: string })[] = [];
  private readonly unreadable: string[] = [];
  /** By source: where its events put the watermark. */
  private readonly clocks = new Map<string, number>();
  private watermark = -Infinity;

  constructor(seed: number, length?: number) {
    const random = new Random(seed);
    const scale = length ? SCALES[0] : random.pick(SCALES);
    const flow = new RandomFlow(random, scale);
    this.random = random;
    this.nodes = flow.nodes;
    this.sources = Object.keys(flow.nodes)
      .filter((name) => flow.nodes[name].type === 'source')
      .sort();
    this.mode = random.pick([
      'file',
      'batches',
      'shards',
      'shards',
      'shards',
      this.sources.length > 1 ? 'batches' : 'replay',
      this.sources.length > 1 ? 'shards' : 'replay',
    ]);
    const shards = this.mode === 'shards' ? random.int(1, 4) : 1;
    this.events = randomEvents(random, scale, flow, length ?? random.int(1, 50))
      .map((event, number) => ({ ...event, number, lane: `${event.source}/${random.int(1, shards)}` }))
      .sort(inArrivalOrder)
      .map((event, rank) => ({ ...event, rank }));
    this.story.push(this.mode, ...Object.entries(flow.nodes).map(([name, node]) => `${name}: ${JSON.stringify(node)}`));
    this.harness = new Harness(programOfNodes(flow.nodes));
  }

  run(): this {
    try {
      this.play();
    } catch (error) {
      this.problems.push(`${(error as Error).stack}`);
    }
    return this;
  }

  private play(): void {
    const { random, harness } = this;
    const isLong = this.events.length > 50;
    const largest = random.pick(isLong ? [40, 2 * this.events.length] : [1, 4, 15]);
    const often = isLong ? 0.01 : 0.1;
    for (const left = [...this.events]; left.length && !this.problems.length; ) {
      this.deliver(left.splice(0, random.int(1, largest)));
      if (this.mode !== 'file' && random.chance(0.8)) this.watermark = this.reachable();
      this.advance();
      if (random.chance(often)) this.preview();
      if (random.chance(often)) this.compare();
      if (random.chance(2 * often)) {
        this.story.push('restart');
        harness.restart();
      }
    }
    this.watermark = Infinity;
    this.advance();
    if (!this.problems.length) this.compare();
  }

  private reachable(): number {
    return Math.min(...this.sources.map((source) => this.clocks.get(source) ?? -Infinity));
  }

  private advance(): void {
    this.story.push(`advance ${this.watermark}`);
    this.harness.take(this.harness.engine.advance(this.watermark));
  }

  private deliver(batch: Event[]): void {
    const { harness } = this;
    const bySource = this.sources.map((name) => [name, batch.filter(({ source }) => source === name)] as const);
    for (const [, events] of bySource) for (const event of events) this.note(event);
    if (this.mode === 'shards') {
      const lanes = this.random.shuffled([...new Set(batch.map(({ lane }) => lane))]);
      const batches = lanes.flatMap((name) => this.combine(batch.filter(({ lane }) => lane === name)));
      harness.take(harness.engine.absorb(batches));
      return;
    }
    for (const [source, events] of bySource) {
      harness.take(harness.engine[this.mode === 'replay' ? 'replay' : 'feed'](source, inputOf(events)));
    }
  }

  private note({ source, line, row, time, arrival, rank, lane }: Event): void {
    this.story.push(`${lane} at ${arrival}: ${line}`);
    if (!row) return void this.unreadable.push(line);
    this.read.push({ source, row, time, rank, line, seen: this.watermark });
    const allowance = millis((this.nodes[source].time as { outOfOrderness: string }).outOfOrderness);
    const claim = time > arrival + DAY ? -Infinity : Math.min(time, arrival) - allowance;
    this.clocks.set(source, Math.max(this.clocks.get(source) ?? -Infinity, claim));
    if (this.mode === 'replay') this.watermark = this.reachable();
  }

  /** A shard's floor is at or above the flow's watermark, or absent while it is parked. */
  private combine(events: Event[]): { source: string; payload: Uint8Array }[] {
    const { random } = this;
    const { source } = events[0];
    const combiner = this.combiners.get(source) ?? new Combiner(this.harness.program.plan, source);
    this.combiners.set(source, combiner);
    const cut = random.int(0, events.length);
    return [events.slice(0, cut), events.slice(cut)].map((some) => {
      const floor = random.pick([this.watermark, this.watermark, this.watermark, this.clocks.get(source), undefined]);
      return { source, payload: combiner.combine(inputOf(some), floor).payload };
    });
  }

  /** With all the time in the world, provisional rows complete the final ones to what the end of the input gives. */
  private preview(): void {
    const model = new Model(this.nodes, this.read, Infinity);
    const outputs = model.outputs().filter(() => this.random.chance(0.7));
    const copy = this.harness.copy();
    this.story.push(`preview ${outputs}`);
    const { engine } = this.harness;
    const state = () => Buffer.from(encode([engine.save(), engine.largestNode]));
    const before = state();
    const emissions = [...engine.preview(outputs, LATEST_TIME, LATEST_TIME).emissions];
    if (emissions.some((emission) => emission.type !== 'rows' || emission.change !== 'add')) {
      this.problems.push('a preview touched what is final');
    }
    copy.take(emissions);
    if (!state().equals(before)) this.problems.push('a preview changed the state');
    for (const output of outputs) this.compareRows(`preview of ${output}`, copy.rows(output), model.rows(output));
  }

  private compareRows(what: string, actual: Row[], expected: Row[]): void {
    this.problems.push(...differences(actual, expected).map((line) => `${what}: ${line}`));
  }

  private compare(): void {
    const { harness, nodes } = this;
    const model = new Model(nodes, this.read, this.watermark);
    for (const output of model.outputs()) {
      const [actual, expected] = [harness.rows(output), model.rows(output)];
      this.compareRows(output, actual, expected);
      const isOrdered = nodes[output].type === 'sort' && expected.every((row) => 'ts' in row);
      if (isOrdered && keyText(actual) !== keyText(expected)) this.problems.push(`${output} is out of order`);
    }
    const late = this.read.filter((event) => model.late.has(event)).map(({ line }) => line);
    for (const [kind, lines] of [
      ['late', late],
      ['rejected', this.unreadable],
    ] as const) {
      this.compareRows(
        kind,
        harness.keptLines(kind).map((line) => ({ line })),
        lines.map((line) => ({ line })),
      );
    }
  }
}
