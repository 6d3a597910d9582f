import type { CsvLayout } from '../decode/scanner.ts';
import { type NodePlan, namesFeedingState, nodeNamed, type Plan, type Program } from '../flow/plan.ts';
import { Dedupe } from './operators/dedupe.ts';
import { KeyedProcess } from './operators/keyed-process.ts';
import type { Operator } from './operators/operator.ts';
import { Ordered } from './operators/ordered.ts';
import { Windowed } from './operators/windowed.ts';
import type { View } from './stages/frame.ts';
import { RowStage } from './stages/row-stage.ts';
import { SourceStage } from './stages/source-stage.ts';
import type { Stage } from './stages/stage.ts';
import { filtered, reshaped, transformed } from './stages/stateless.ts';

export interface StatefulNode {
  name: string;
  stateKey: string;
  operator: Operator;
  /** Carries its rows on. A `dedupe` has none, since it passes rows within their batch. */
  stage: RowStage | undefined;
  holdbackMs: number;
  /** Some input is the rows of another stateful node. */
  readsRows: boolean;
  /** The memory that one of its keys takes, beside one of an `aggregate`. */
  weight: number;
}

/** Where a node's rows can be read. */
interface Exit {
  stage: Stage;
  view: View;
}

/** How far a node's watermark trails the flow's: a session's row comes 1 ms after its end. */
export function holdbackAfter(plan: Plan, name: string): number {
  const holdbacks = new Map<string, number>();
  for (const node of plan.nodes) {
    const own = 'window' in node && node.window.type === 'session' ? 1 : 0;
    holdbacks.set(node.name, Math.max(0, ...node.from.map((input) => holdbacks.get(input) as number)) + own);
  }
  return holdbacks.get(name) ?? 0;
}

/** A plan's nodes, built and wired to one another. */
export class Graph {
  readonly sources = new Map<string, SourceStage>();
  /** Each after those that it reads. */
  readonly stateful: StatefulNode[] = [];
  private readonly exits = new Map<string, Exit>();

  constructor(
    private readonly program: Program,
    private readonly csv: Record<string, CsvLayout> = {},
  ) {
    const { nodes } = program.plan;
    const feedsState = namesFeedingState(nodes);
    const isEarly = (node: NodePlan): boolean =>
      node.type === 'source' || 'stateKey' in node || feedsState.has(node.name);
    const reshape = (node: NodePlan, { stage, view }: Exit): Exit => ({ stage, view: reshaped(view, node) });
    for (const node of nodes.filter(isEarly)) {
      const exit = this.build(node);
      this.exits.set(node.name, feedsState.has(node.name) ? reshape(node, exit) : exit);
    }
    for (const stage of new Set([...this.exits.values()].map((exit) => exit.stage))) stage.sealState();
    for (const node of nodes) {
      const built = this.exits.get(node.name) ?? this.build(node);
      const exit = feedsState.has(node.name) ? built : reshape(node, built);
      this.exits.set(node.name, exit);
      if (node.output) exit.stage.attachOutput(exit.view, node.name);
    }
  }

  source(name: string): SourceStage {
    const stage = this.sources.get(name);
    if (!stage) throw new RangeError(`The flow has no source "${name}"`);
    return stage;
  }

  private build(node: NodePlan): Exit {
    if (node.type === 'source') {
      const stage = new SourceStage(node, Object.hasOwn(this.csv, node.name) ? this.csv[node.name] : undefined);
      this.sources.set(node.name, stage);
      return { stage, view: stage.view };
    }
    const inputs = node.from.map((name) => this.exits.get(name) as Exit);
    const [{ stage: inputStage, view: input }] = inputs;
    if (node.type === 'filter') return { stage: inputStage, view: filtered(input, node) };
    if (node.type === 'transform') return { stage: inputStage, view: transformed(input, node) };

    const { plan, processes } = this.program;
    const register = (operator: Operator, stage?: RowStage): void => {
      for (const [side, { stage: from, view }] of inputs.entries()) from.attach(view, operator.inlet(view, side));
      const holdbackMs = Math.max(...node.from.map((name) => holdbackAfter(plan, name)));
      const readsRows = inputs.some((exit) => exit.stage instanceof RowStage);
      const weight = node.type === 'topN' || node.type === 'process' ? 2 : 1;
      this.stateful.push({ name: node.name, stateKey: node.stateKey, operator, stage, holdbackMs, readsRows, weight });
    };
    if (node.type === 'dedupe') {
      const dedupe = new Dedupe(node);
      register(dedupe);
      return { stage: inputStage, view: { ...input, gates: [...input.gates, dedupe.gate] } };
    }
    const stage = new RowStage(node.name);
    if (node.type === 'sort') register(new Ordered(node.name), stage);
    else if (node.type === 'process')
      register(new Ordered(node.name, new KeyedProcess(node, processes[node.name])), stage);
    else {
      const revisableInput = node.from.some((name) => nodeNamed(plan, name).latenessMs > 0);
      register(new Windowed(node, revisableInput), stage);
    }
    return { stage, view: stage.view };
  }
}
