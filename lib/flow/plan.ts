import type { ProcessDefinition } from '../core/process.ts';
import type { Expression } from './expression/tree.ts';

/** A checked flow with every default filled in. It is plain JSON, so that it can be bundled with the functions. */
export interface Plan {
  name: string;
  version: number;
  /** Every node comes after the nodes that it reads. */
  nodes: NodePlan[];
  /** A hash of `shape`. */
  fingerprint: string;
  /** The settings that stored state depends on, node by node. */
  shape: NodeShape[];
}

export interface NodeShape {
  node: string;
  settings: Record<string, string>;
}

/** A plan and the code of its `process` nodes, by node name. */
export interface Program {
  plan: Plan;
  processes: Record<string, ProcessDefinition>;
}

export type NodePlan =
  SourcePlan | FilterPlan | TransformPlan | DedupePlan | AggregatePlan | TopNPlan | JoinPlan | SortPlan | ProcessPlan;

interface CommonPlan {
  name: string;
  /** Empty for a source, two for a join, otherwise one. */
  from: string[];
  output: boolean;
  rename: [from: string, to: string][];
  remove: string[];
  /** How long past its window's end a row can be revised: the largest `allowedLateness` here or upstream. */
  latenessMs: number;
  /** The shortest `early` here or upstream. */
  earlyMs?: number;
}

interface StatefulPlan extends CommonPlan {
  /** Names this node's stored state. Unique in the plan, and the same in every plan with this fingerprint. */
  stateKey: string;
}

export type FieldType = 'string' | 'number' | 'decimal' | 'boolean' | 'time';

/** How times are spelled in a source's events. */
export interface TimeSpelling {
  unit?: 's' | 'ms' | 'us' | 'ns';
  format?: string;
  timeZone?: string;
}

export type TimePlan =
  | ({ mode: 'event'; field: string; outOfOrderness: number } & TimeSpelling)
  | ({ mode: 'producer'; field: string; watermark: string } & TimeSpelling)
  | { mode: 'ingestion' }
  | { mode: 'processing' };

export interface SourcePlan extends CommonPlan {
  type: 'source';
  format: 'json' | 'csv' | 'cloudwatchLogs';
  fields: [name: string, type: FieldType][];
  time: TimePlan;
  idle: { afterMs: number; advance: boolean };
  /** A label that `TextDecoder` knows. */
  encoding?: string;
  /** CSV only. */
  delimiter?: string;
  /** CSV only. */
  decimalMark?: '.' | ',';
}

export interface FilterPlan extends CommonPlan {
  type: 'filter';
  where: Expression;
}

export interface TransformPlan extends CommonPlan {
  type: 'transform';
  /** Every expression reads the input row, as in SQL. */
  set: [name: string, value: Expression][];
}

export interface DedupePlan extends StatefulPlan {
  type: 'dedupe';
  by: string[];
  withinMs: number;
}

export type Span = { ms: number } | { months: number };

export interface AlignedWindowPlan {
  type: 'tumbling' | 'rolling' | 'cumulative';
  size: Span;
  /** Equal to `size` for a tumbling window. */
  every: Span;
  /** Includes the four days from the epoch to a Monday, for windows aligned to weeks. */
  offsetMs: number;
  timeZone?: string;
}

export type WindowPlan = AlignedWindowPlan | { type: 'session'; gapMs: number } | { type: 'reused' };

export type AggregateFunction =
  | 'count'
  | 'sum'
  | 'min'
  | 'max'
  | 'avg'
  | 'stddev'
  | 'first'
  | 'last'
  | 'countDistinct'
  | 'approxCountDistinct'
  | 'percentile';

export interface MeasurePlan {
  name: string;
  /** Its place among the row's aggregates. `measures` is sorted by name, as stored state is. */
  position: number;
  function: AggregateFunction;
  /** Absent for `count: "*"`. */
  field?: string;
  /** The field is declared `string`, so text that spells a number stays text. */
  text?: boolean;
  /** For `percentile`. */
  at?: number;
}

export interface AggregatePlan extends StatefulPlan {
  type: 'aggregate';
  window: WindowPlan;
  groupBy: string[];
  measures: MeasurePlan[];
}

export interface TopNPlan extends StatefulPlan {
  type: 'topN';
  window: WindowPlan;
  groupBy: string[];
  n: number;
  orderBy: { field: string; descending: boolean; text?: boolean }[];
}

export interface JoinPlan extends StatefulPlan {
  type: 'join';
  window: WindowPlan;
  on: [left: string, right: string][];
  kind: 'inner' | 'left';
}

export interface SortPlan extends StatefulPlan {
  type: 'sort';
}

export interface ProcessPlan extends StatefulPlan {
  type: 'process';
  groupBy: string[];
  /** As written in the flow, relative to its file. */
  module: string;
}

export type WindowedPlan = AggregatePlan | TopNPlan | JoinPlan;

export function sourcesOf(plan: Plan): SourcePlan[] {
  return plan.nodes.filter((node) => node.type === 'source');
}

export function outputsOf(plan: Plan): NodePlan[] {
  return plan.nodes.filter((node) => node.output);
}

export function nodeNamed(plan: Plan, name: string): NodePlan {
  const node = plan.nodes.find((candidate) => candidate.name === name);
  if (!node) throw new RangeError(`The plan has no node "${name}"`);
  return node;
}

/** The fields whose values make the `group` of a node's rows, in order. */
export function groupFieldsOf(plan: Plan, name: string): string[] {
  const node = nodeNamed(plan, name);
  if (node.type === 'source') return [];
  if (node.type === 'join') return node.on.map(([left]) => left);
  return 'groupBy' in node ? node.groupBy : groupFieldsOf(plan, node.from[0]);
}

/** The nodes whose rows reach a stateful node. */
export function namesFeedingState(nodes: NodePlan[]): Set<string> {
  const feeding = new Set<string>();
  for (const node of nodes.toReversed()) {
    if ('stateKey' in node || feeding.has(node.name)) for (const input of node.from) feeding.add(input);
  }
  return feeding;
}
