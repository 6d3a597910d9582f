import type { Window } from '../../core/time.ts';
import type { Frame, Picks } from '../stages/frame.ts';

/** Cells that hold all of one window for their keys. They are valid until the next are asked for. */
export interface Panes {
  window: Window;
  cells: readonly number[];
  /** The window had closed before this advance. */
  revised: boolean;
}

/** What a windowing needs from its node. */
export interface WindowHost {
  readonly name: string;
  readonly latenessMs: number;
  groupOf(key: number): string;
  /** These panes' rows are out, and about to change. */
  retract(panes: Panes): void;
}

/** Decides which cell holds a row, and when cells become rows. It knows nothing of what cells contain. */
export interface Windowing {
  /** Writes each pick's cell, or NO_CELL, into `cells`, and tells the frame which rows are late. True if all found one. */
  place(frame: Frame, picks: Picks, keys: Int32Array, cells: Int32Array): boolean;
  /** The cell that holds a row which was placed before, or NO_CELL if it has expired. */
  find(key: number, time: number, window: Window | undefined): number;
  /** Empties the cell in which `find` found that row, to be refolded. */
  vacate(cell: number, time: number, window: Window | undefined): void;
  /** The cell for a row that is being refolded. */
  replace(key: number, time: number, window: Window | undefined): number;

  /** Visits every live cell in an order that `adopt` reproduces. */
  forEach(visit: (cell: number, start: number, end: number) => void): void;
  /** The cell for what `forEach` gave, here or in another shard's partial. */
  adopt(key: number, start: number, end: number): number;
  /** Times remembered for keys that may have no cell. */
  marks(): [key: number, time: number][];
  /** Rebuilds a new windowing as it was after advancing to `watermark`. */
  restore(watermark: number, adoptAll: () => void, marks: [key: number, time: number][]): void;

  /** With `clock`, overlapping windows stop after the first that ends beyond it. */
  advance(watermark: number, clock?: PreviewClock): Iterable<Panes>;
  /** After an advance: what an advance to Infinity would give. Changes nothing. */
  peek(clock: PreviewClock): Iterable<Panes>;
  horizon(time: number): number;
  foldableFrom(floor: number): number;
  /** The least watermark above this one at which any window, seen or not, could close. */
  nextDue(watermark: number): number;
}

/** Limits provisional rows to what the present justifies. */
export interface PreviewClock {
  readonly now: number;
  readonly newestEventTime: number;
  /** Overlapping windows that end by this time give no rows: the caller has them. */
  readonly knownUpTo: number;
  /** Lowered to the time at which a preview would give more rows. */
  nextAt: number;
}
