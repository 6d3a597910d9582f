import type { NodePlan, WindowPlan } from '../plan.ts';
import type { Report } from '../problems.ts';
import type { NodeSettings, NodeType } from '../schema/flow.ts';
import type { WindowSettings } from '../schema/window.ts';
import { quoted } from '../suggest.ts';
import { type FieldShape, type RowShape, requireField, UNKNOWN_ROW } from './row-shape.ts';

/** The window that rows carry. `unknown` follows a problem, and causes no further one. */
export type CarriedWindow = { settings: WindowSettings; plan: WindowPlan } | 'unknown' | undefined;

/** What is known of the rows that leave a node. */
export interface Stream {
  node: string;
  row: RowShape;
  window: CarriedWindow;
  latenessMs: number;
  /** The node whose `allowedLateness` gives `latenessMs`. */
  revisedBy?: string;
  earlyMs?: number;
}

export const UNKNOWN_STREAM: Stream = { node: '', row: UNKNOWN_ROW, window: 'unknown', latenessMs: 0 };

/** A node as it is written. Checks go on with its valid settings, so that all problems are found at once. */
export interface NodeDraft<Type extends NodeType = NodeType> {
  name: string;
  settings: Partial<Extract<NodeSettings, { type: Type }>>;
  /** Settings that have been reported as wrong or missing. */
  broken: ReadonlySet<string>;
  inputs: Stream[];
  report: Report;
}

type SharedKeys = 'name' | 'from' | 'output' | 'rename' | 'remove' | 'latenessMs' | 'earlyMs';

/** The part of a node's plan that depends on its type, and its rows before `rename` and `remove`. */
export interface CheckedNode<Type extends NodeType = NodeType> {
  plan: Type extends unknown ? Omit<Extract<NodePlan, { type: Type }>, SharedKeys> : never;
  row: RowShape;
  window: CarriedWindow;
  allowedLatenessMs?: number;
  earlyMs?: number;
}

/** The fingerprint gives each stateful node its key once the whole flow is known. */
export const UNKEYED = { stateKey: '' };

export function inputField(input: Stream, path: string, report: Report): FieldShape {
  return requireField(input.row, path, quoted(input.node), report);
}
