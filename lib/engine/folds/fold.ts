import type { Stored } from '../../core/stored.ts';
import type { Value } from '../../core/values.ts';
import type { Held } from '../items.ts';
import type { Picks, View } from '../stages/frame.ts';

/** Adds each pick to its cell: `cells[n]` belongs to `picks.rows[n]`. */
export type Adder = (picks: Picks, cells: Int32Array) => void;

/** One piece of state for each cell of a node. A cell is a key in a slice or a session. */
export interface Accumulator {
  /** Binds to the columns of one of the node's inputs. */
  adder(view: View, side: number): Adder;
  /** Makes a cell empty. Cells are first reset in rising order. */
  reset(cell: number): void;
  /** Leaves `from` intact, since rolling windows share slices. */
  merge(into: number, from: number): void;
  save(cell: number): Stored;
  /** Into an empty cell. */
  load(cell: number, stored: Stored): void;
  /** Forgets every cell. */
  clear(): void;
  /** Entries that it keeps apart from cells, which freeing a cell leaves behind. */
  readonly shared?: number;
  /** Drops the entries that `merge` has added since there were this many. */
  truncate?(shared: number): void;
}

export interface WindowFields {
  windowStart: string;
  windowEnd: string;
  windowTime: string;
}

export interface Fold {
  readonly accumulators: Accumulator[];
  /** Leaves out cells that give no row, which spares the work of naming their keys. */
  withRows?(cells: readonly number[]): number[];
  rows(cell: number, key: Value[], window: WindowFields): Iterable<Held>;
}

/** An accumulator that gives one field of an `aggregate` node's rows. */
export interface Measure extends Accumulator {
  result(cell: number): Value;
}

/** State that is one object per cell, made on first use. */
export abstract class Boxes<Box> {
  protected boxes: (Box | undefined)[] = [];

  protected abstract empty(): Box;

  reset(cell: number): void {
    this.boxes[cell] = undefined;
  }

  clear(): void {
    this.boxes = [];
  }

  protected box(cell: number): Box {
    let box = this.boxes[cell];
    if (box === undefined) {
      box = this.empty();
      this.boxes[cell] = box;
    }
    return box;
  }
}
