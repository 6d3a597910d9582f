import type { Stored } from '../../core/stored.ts';
import { putField, type Row, type Value } from '../../core/values.ts';
import { BATCH_SIZE } from '../../decode/column.ts';
import type { JoinPlan } from '../../flow/plan.ts';
import { loadHeldRow, storeHeldRow } from '../held-rows.ts';
import { type Held, rowOf } from '../items.ts';
import type { View } from '../stages/frame.ts';
import { withRoom } from '../tables/arrays.ts';
import { RowStore } from '../tables/row-store.ts';
import type { Accumulator, Adder, Fold, WindowFields } from './fold.ts';

const END = -1;

/** Keeps both sides' rows for each key, and pairs them when the window closes. */
export class JoinFold implements Fold, Accumulator {
  readonly accumulators = [this];
  private store = new RowStore();
  /** Per cell: the first link of its left list, then of its right. */
  private heads = new Int32Array(0);
  /** Per link: a row, and the next link. */
  private links = new Int32Array(0);
  private linkCount = 0;
  private readonly opening: string;
  private readonly middle: string;
  private closed: { window: WindowFields; text: string } | undefined;

  constructor(private readonly node: JoinPlan) {
    this.opening = `{${JSON.stringify(node.from[0])}:`;
    this.middle = `,${JSON.stringify(node.from[1])}:`;
  }

  get shared(): number {
    return this.linkCount;
  }

  adder(view: View, side: number): Adder {
    const rows = new Int32Array(BATCH_SIZE);
    return (picks, cells) => {
      this.store.add(view, picks, rows);
      for (let n = 0; n < picks.size; n++) this.link(cells[n] * 2 + side, rows[n]);
    };
  }

  reset(cell: number): void {
    this.heads = withRoom(this.heads, cell * 2 + 2);
    this.heads[cell * 2] = END;
    this.heads[cell * 2 + 1] = END;
  }

  merge(into: number, from: number): void {
    for (let side = 0; side < 2; side++) {
      const [list, other] = [into * 2 + side, from * 2 + side];
      // Lists only grow at the head, so an empty one can share another's links.
      if (this.heads[list] === END) this.heads[list] = this.heads[other];
      else for (const row of this.listed(other)) this.link(list, row);
    }
  }

  truncate(shared: number): void {
    this.linkCount = shared;
  }

  save(cell: number): Stored {
    return [0, 1].map((side) => this.listed(cell * 2 + side).map((row) => storeHeldRow(this.store.get(row))));
  }

  load(cell: number, stored: Stored): void {
    for (const [side, rows] of (stored as Stored[][]).entries()) {
      for (const row of rows) this.link(cell * 2 + side, this.store.put(loadHeldRow(row)));
    }
  }

  clear(): void {
    this.store = new RowStore();
    this.heads = new Int32Array(0);
    this.links = new Int32Array(0);
    this.linkCount = 0;
  }

  withRows(cells: readonly number[]): number[] {
    const { heads } = this;
    const needsMatch = this.node.kind !== 'left';
    return cells.filter((cell) => heads[cell * 2] !== END && !(needsMatch && heads[cell * 2 + 1] === END));
  }

  *rows(cell: number, key: Value[], window: WindowFields): Iterable<Held> {
    const matches = key.includes(null) ? [] : this.inOrder(cell * 2 + 1);
    for (const left of this.inOrder(cell * 2)) {
      if (!matches.length && this.node.kind === 'left') yield this.pair(left, null, window);
      for (const right of matches) yield this.pair(left, right, window);
    }
  }

  private link(list: number, row: number): void {
    const link = this.linkCount++;
    this.links = withRoom(this.links, link * 2 + 2);
    this.links[link * 2] = row;
    this.links[link * 2 + 1] = this.heads[list];
    this.heads[list] = link;
  }

  private listed(list: number): number[] {
    const rows: number[] = [];
    for (let link = this.heads[list]; link !== END; link = this.links[link * 2 + 1]) rows.push(this.links[link * 2]);
    return rows;
  }

  private inOrder(list: number): Held[] {
    return this.store.sort(this.listed(list)).map((row) => this.store.held(row));
  }

  /** Rows that are still JSON text are joined as text, so that an output never parses them. */
  private pair(left: Held, right: Held | null, window: WindowFields): Held {
    if (typeof left === 'string' && (typeof right === 'string' || right === null)) {
      if (this.closed?.window !== window) this.closed = { window, text: `,${JSON.stringify(window).slice(1)}` };
      return this.opening + left + this.middle + right + this.closed.text;
    }
    const row: Row = {};
    putField(row, this.node.from[0], rowOf(left));
    putField(row, this.node.from[1], right === null ? null : rowOf(right));
    return Object.assign(row, window);
  }
}
