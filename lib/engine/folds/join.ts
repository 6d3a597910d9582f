import type { Stored } from '../../core/stored.ts';
import { putField, type Row, type Value } from '../../core/values.ts';
import type { JoinPlan } from '../../flow/plan.ts';
import { type Held, rowOf } from '../items.ts';
import type { View } from '../stages/frame.ts';
import { type Accumulator, type Adder, Boxes, type Fold, type WindowFields } from './fold.ts';
import { byTimeAndArrival, type HeldRow, loadHeldRow, storeHeldRow } from './held-rows.ts';

type Sides = [left: HeldRow[], right: HeldRow[]];

/** Keeps both sides' rows for each key, and pairs them when the window closes. */
export class JoinFold extends Boxes<Sides> implements Fold, Accumulator {
  readonly accumulators = [this];
  private readonly opening: string;
  private readonly middle: string;
  private closed: { window: WindowFields; text: string } | undefined;

  constructor(private readonly node: JoinPlan) {
    super();
    this.opening = `{${JSON.stringify(node.from[0])}:`;
    this.middle = `,${JSON.stringify(node.from[1])}:`;
  }

  adder(view: View, side: number): Adder {
    const frame = view.frame;
    return ({ rows, size }, cells) => {
      for (let n = 0; n < size; n++) {
        const i = rows[n];
        this.box(cells[n])[side].push({ held: view.hold(i), time: frame.times[i], order: frame.order(i) });
      }
    };
  }

  merge(into: number, from: number): void {
    this.boxes[from]?.forEach((rows, side) => {
      const own = this.box(into)[side];
      for (const row of rows) own.push(row);
    });
  }

  save(cell: number): Stored {
    return this.box(cell).map((rows) => rows.map(storeHeldRow));
  }

  load(cell: number, stored: Stored): void {
    this.boxes[cell] = (stored as Stored[][]).map((rows) => rows.map(loadHeldRow)) as Sides;
  }

  *rows(cell: number, key: Value[], window: WindowFields): Iterable<Held> {
    const [lefts, rights] = this.box(cell);
    const matches = key.includes(null) ? [] : rights.sort(byTimeAndArrival);
    if (!matches.length && this.node.kind === 'inner') return;
    for (const left of lefts.sort(byTimeAndArrival)) {
      if (!matches.length) yield this.pair(left.held, null, window);
      for (const right of matches) yield this.pair(left.held, right.held, window);
    }
  }

  protected empty(): Sides {
    return [[], []];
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
