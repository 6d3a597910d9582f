import type { Stored } from '../core/stored.ts';
import type { Input } from '../decode/input.ts';
import type { CsvLayout } from '../decode/scanner.ts';
import type { Plan, Program } from '../flow/plan.ts';
import { Graph, type StatefulNode } from './graph.ts';
import type { Emission, Rows } from './items.ts';
import type { Operator } from './operators/operator.ts';
import type { Windowed } from './operators/windowed.ts';
import { mergeWholeEvents, readPayload } from './payload.ts';
import type { PreviewClock } from './windows/windowing.ts';

export interface EngineOptions {
  /** By source, for files. Without it a CSV source has the layout of its Kinesis records. */
  csv?: Record<string, CsvLayout>;
}

export interface Progress {
  watermark: number;
  newest: number;
  events: number;
  unseenFields: string[];
}

export interface Preview {
  emissions: Iterable<Emission>;
  /** Rows that the preview at `unchangedSince` gave may be left out. */
  isIncrement: boolean;
  /** Once the emissions are read: the time at which a preview would give more rows, or Infinity. */
  nextAt(): number;
}

const NO_NODE = { name: '', size: 0, weight: 1 };

type Snapshot = [watermark: number, nodes: [stateKey: string, state: Stored][]];

/**
 * Turns events, partials and watermarks into rows. It does no I/O and reads no clock, so the same calls give the same
 * rows in the same order. Each iterable must be read to its end before the next call.
 */
export class Engine {
  watermark = -Infinity;
  private readonly graph: Graph;

  constructor(
    private readonly program: Program,
    options: EngineOptions = {},
  ) {
    this.graph = new Graph(program, options.csv);
  }

  /** The node whose keys, sessions or rows weigh the most. `weight` is that of each. */
  get largestNode(): { name: string; size: number; weight: number } {
    return this.graph.stateful
      .map(({ name, operator, weight }) => ({ name, size: operator.size, weight }))
      .reduce((largest, node) => (node.size * node.weight > largest.size * largest.weight ? node : largest), NO_NODE);
  }

  progress(source: string): Progress {
    const { clock, events, unseenFields } = this.graph.source(source);
    return { watermark: clock.watermark, newest: clock.newest, events, unseenFields };
  }

  /** Reads events with the watermark held where it is. */
  *feed(source: string, input: Input): Iterable<Emission> {
    const stage = this.graph.source(source);
    for (const _ of stage.batches(input)) {
      stage.observe(0, false);
      yield* stage.deliverEvents(0, stage.count);
    }
  }

  /** Reads events as if the watermark followed each one, up to `ceiling`. */
  *replay(source: string, input: Input, ceiling = Infinity): Iterable<Emission> {
    const stage = this.graph.source(source);
    for (const _ of stage.batches(input)) {
      // Only an event behind the watermark can tell when it moved, so it moves just before each of those.
      for (let from = 0, to = 0; from < stage.count; from = to) {
        to = stage.observe(from, true);
        yield* stage.deliverEvents(from, to);
        yield* this.advance(Math.min(stage.clock.watermark, ceiling));
      }
    }
  }

  /** Takes in what `Combiner`s made: merges the partials, and places the whole events in order of arrival. */
  *absorb(batches: { source: string; payload: Uint8Array }[]): Iterable<Emission> {
    const operators = new Map(this.graph.stateful.map(({ stateKey, operator }) => [stateKey, operator]));
    const whole = batches.flatMap(({ source, payload }) => {
      const [partials, events] = readPayload(payload);
      for (const [stateKey, cells] of partials) (operators.get(stateKey) as Windowed).absorb(cells);
      return events ? [{ source, events }] : [];
    });
    for (const name of [...this.graph.sources.keys()].sort()) {
      const lists = whole.filter(({ source }) => source === name).map(({ events }) => events);
      if (lists.length) yield* this.feed(name, mergeWholeEvents(lists));
    }
  }

  /** Gives the revisions so far and closes what is due. Infinity ends the input; a lower watermark changes nothing. */
  advance(watermark: number): Iterable<Emission> {
    this.watermark = Math.max(this.watermark, watermark);
    const reached = this.watermark;
    return carry(this.graph, ({ operator, holdbackMs }) => operator.advance(reached - holdbackMs));
  }

  /**
   * The rows that these outputs would get if the input ended now. Follows an advance, and changes nothing.
   * `unchangedSince` is the time of an earlier preview, if no event has come since.
   */
  preview(outputs: string[], now: number, newestEventTime: number, unchangedSince = -Infinity): Preview {
    const program = narrowedTo(this.program, outputs);
    const isIncrement = unchangedSince > -Infinity && !regroupsOverlappingWindows(program.plan);
    const knownUpTo = isIncrement ? unchangedSince : -Infinity;
    const clock: PreviewClock = { now, newestEventTime, knownUpTo, nextAt: Infinity };
    return { emissions: this.provisionalRows(program, clock), isIncrement, nextAt: () => clock.nextAt };
  }

  /** Follows an advance. */
  save(): Stored {
    const nodes = this.graph.stateful.map(({ stateKey, operator }) => [stateKey, operator.save()]);
    return [this.watermark, nodes];
  }

  restore(stored: Stored): void {
    const [watermark, nodes] = stored as Snapshot;
    const states = new Map(nodes);
    this.watermark = watermark;
    for (const { stateKey, operator, holdbackMs } of this.graph.stateful) {
      operator.restore(states.get(stateKey) as Stored, watermark - holdbackMs);
    }
  }

  private *provisionalRows(program: Program, clock: PreviewClock): Iterable<Emission> {
    const copy = new Graph(program);
    const originals = new Map(this.graph.stateful.map(({ name, operator }) => [name, operator]));
    const original = (name: string): Operator => originals.get(name) as Operator;
    // Only a node that provisional rows will enter needs a copy of its state.
    for (const { name, operator, holdbackMs, readsRows } of copy.stateful) {
      if (readsRows) operator.restore(original(name).save(), this.watermark - holdbackMs);
    }
    const emissions = carry(copy, ({ name, operator, readsRows }) =>
      readsRows ? operator.advance(Infinity, clock) : original(name).peek(clock),
    );
    for (const emission of emissions) if (emission.type === 'rows') yield emission;
  }
}

/** Takes each stateful node's rows in turn, and carries them to the nodes after it. */
function* carry(graph: Graph, rowsOf: (node: StatefulNode) => Iterable<Rows>): Iterable<Emission> {
  for (const node of graph.stateful) {
    for (const rows of rowsOf(node)) if (node.stage) yield* node.stage.push(rows);
  }
}

/** The program with only these outputs and the nodes that they need. */
function narrowedTo({ plan, processes }: Program, outputs: string[]): Program {
  const needed = new Set(outputs);
  for (const node of plan.nodes.toReversed()) if (needed.has(node.name)) for (const name of node.from) needed.add(name);
  const nodes = plan.nodes
    .filter(({ name }) => needed.has(name))
    .map((node) => ({ ...node, output: outputs.includes(node.name) }));
  return { plan: { ...plan, nodes }, processes };
}

/** Whether some node's rows depend on more than one of an earlier node's overlapping windows. */
function regroupsOverlappingWindows({ nodes }: Plan): boolean {
  const overlapping = new Set<string>();
  return nodes.some((node) => {
    const window = 'window' in node ? node.window.type : undefined;
    const follows = node.from.some((name) => overlapping.has(name));
    if (follows || window === 'rolling' || window === 'cumulative') overlapping.add(node.name);
    return follows && 'stateKey' in node && window !== 'reused';
  });
}
