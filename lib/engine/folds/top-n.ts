import { compareValues } from '../../core/order.ts';
import { loadValue, type Stored, storeValue } from '../../core/stored.ts';
import type { Row, Value } from '../../core/values.ts';
import { NUMBER } from '../../decode/kinds.ts';
import type { TopNPlan } from '../../flow/plan.ts';
import { byTimeAndArrival, type HeldRow, loadHeldRow, storeHeldRow } from '../held-rows.ts';
import { rowOf } from '../items.ts';
import { orderingColumn } from '../stages/columns.ts';
import type { View } from '../stages/frame.ts';
import { withRoom } from '../tables/arrays.ts';
import { type Accumulator, type Adder, Boxes, type Fold, type WindowFields } from './fold.ts';

interface Candidate extends HeldRow {
  sortKey: Value[];
}

/** Keeps each cell's best `n` rows, best first. */
export class TopNFold extends Boxes<Candidate[]> implements Fold, Accumulator {
  readonly accumulators = [this];
  private readonly signs: number[];
  /** The first sort value of a full cell's last row, signed so that less is better, if that is a double. */
  private bars = new Float64Array(0);

  constructor(private readonly node: TopNPlan) {
    super();
    this.signs = node.orderBy.map(({ descending }) => (descending ? -1 : 1));
  }

  adder(view: View): Adder {
    const columns = this.node.orderBy.map(({ field, text }) => orderingColumn(view, field, text));
    const { kinds, numbers } = columns[0];
    const frame = view.frame;
    return ({ rows, size }, cells) => {
      const { bars, signs } = this;
      for (let n = 0; n < size; n++) {
        const i = rows[n];
        if (kinds[i] === NUMBER && numbers[i] * signs[0] > bars[cells[n]]) continue;
        const sortKey = columns.map((column) => column.get(i));
        const candidate: Candidate = { held: '', time: frame.times[i], order: frame.order(i), sortKey };
        if (this.offer(cells[n], candidate)) candidate.held = view.hold(i);
      }
    };
  }

  override reset(cell: number): void {
    super.reset(cell);
    this.bars = withRoom(this.bars, cell + 1);
    this.bars[cell] = Infinity;
  }

  merge(into: number, from: number): void {
    for (const candidate of this.boxes[from] ?? []) if (!this.offer(into, candidate)) return;
  }

  save(cell: number): Stored {
    return (this.boxes[cell] ?? []).map((candidate) => [storeHeldRow(candidate), candidate.sortKey.map(storeValue)]);
  }

  load(cell: number, stored: Stored): void {
    for (const [row, sortKey] of stored as [Stored, Stored[]][]) {
      const { held, time, order } = loadHeldRow(row);
      this.offer(cell, { held, time, order, sortKey: sortKey.map(loadValue) });
    }
  }

  rows(cell: number, _key: Value[], window: WindowFields): Row[] {
    return (this.boxes[cell] ?? []).map(({ held }, rank) => ({ ...rowOf(held), topN: rank + 1, ...window }));
  }

  protected empty(): Candidate[] {
    return [];
  }

  private compare(a: Candidate, b: Candidate): number {
    for (let at = 0; at < this.signs.length; at++) {
      const [left, right] = [a.sortKey[at], b.sortKey[at]];
      const difference = compareValues(left, right);
      // Nulls come last in either direction.
      if (difference) return left === null || right === null ? difference : difference * this.signs[at];
    }
    return byTimeAndArrival(a, b);
  }

  private offer(cell: number, candidate: Candidate): boolean {
    const best = this.box(cell);
    const n = this.node.n;
    if (best.length === n) {
      if (this.compare(candidate, best[n - 1]) >= 0) return false;
      best.pop();
    }
    let low = 0;
    for (let high = best.length; low < high; ) {
      const middle = (low + high) >>> 1;
      if (this.compare(candidate, best[middle]) < 0) high = middle;
      else low = middle + 1;
    }
    best.splice(low, 0, candidate);
    const bar = best.length === n ? best[n - 1].sortKey[0] : null;
    this.bars[cell] = typeof bar === 'number' ? bar * this.signs[0] : Infinity;
    return true;
  }
}
