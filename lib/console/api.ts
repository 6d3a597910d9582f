import type { Window } from '../core/time.ts';
import type { FlowStatus } from '../protocol/reports.ts';
import type { Json, JsonObject } from './json-data.ts';

/** A table is sent this many rows at a time. */
export const PAGE_ROWS = 200;

export interface ProblemView {
  /** The setting that it is about, from the node or else from the top of the flow. */
  path: (string | number)[];
  /** As `check` words it, with the fix on a second line. */
  message: string;
}

export interface NodeView {
  name: string;
  state: 'unconfigured' | 'valid' | 'error';
  problems: ProblemView[];
  /** The fields that reach each port. A source has one entry: the fields of its sample. */
  inputFields: string[][];
  /** What `rename` can name. */
  ownFields: string[];
  /** The window that it has unless it gives its own. */
  reusableWindow?: Json;
  output: boolean;
}

export interface FlowView {
  /** Names the file's content. A save must quote it. */
  revision: string;
  /** Changes whenever the preview may have. */
  previewVersion: string;
  path: string;
  exists: boolean;
  definition: JsonObject;
  /** Why the flow cannot be edited here. */
  locked?: string;
  /** Those that belong to no node. */
  problems: ProblemView[];
  nodes: NodeView[];
  samples: { source: string; name: string }[];
  canUndo: boolean;
  canRedo: boolean;
}

export interface SaveRequest {
  revision: string;
  definition: JsonObject;
  /** Saves with the same gesture, such as the keystrokes in one field, are undone together. */
  gesture: string;
}

export type TableKind = 'rows' | 'late' | 'rejected';

export interface TablePage {
  columns: { name: string; numeric: boolean }[];
  total: number;
  offset: number;
  /** `mark` says why a row is not simply final. */
  rows: { cells: (string | null)[]; mark?: string; provisional?: boolean }[];
}

export interface PreviewView {
  /** Rows by node. A node that could not run is absent. */
  counts: [node: string, rows: number][];
  late: number;
  rejected: number;
  notes: string[];
}

export interface ChartView {
  measures: string[];
  measure?: string;
  times: number[];
  series: { label: string; values: (number | null)[]; provisional: number[] }[];
  groups: number;
}

export interface WindowLane {
  node: string;
  /** Stands in for the windows when they cannot be drawn. */
  note?: string;
  windows: (Window & { state: 'closed' | 'revisable' | 'open' | 'upcoming' })[];
}

export interface TimelineView {
  from: number;
  to: number;
  lanes: WindowLane[];
  /** The open window that will close first. */
  next?: Window;
}

export interface LiveView {
  /** What is being watched, for a person. */
  target: string;
  canSend: boolean;
  canRestart: boolean;
  notes: string[];
  sending?: { sent: number; total: number };
  /** Absent while there is nothing to watch; `notes` says why. */
  running?: RunningView;
}

export interface RunningView {
  /** Changes whenever a table or chart may have. */
  version: string;
  status: FlowStatus;
  sources: { name: string; outOfOrderness: number; idleAfterMs: number; advance: boolean }[];
  outputs: string[];
  /** Events a second, oldest first. */
  rates: number[];
  timeline?: TimelineView;
}
