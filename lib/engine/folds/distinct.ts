import { loadValue, type Stored, storeValue } from '../../core/stored.ts';
import type { Value } from '../../core/values.ts';
import { BATCH_SIZE } from '../../decode/column.ts';
import type { View } from '../stages/frame.ts';
import { Dictionary, NULL_ID } from '../tables/dictionary.ts';
import { IdSet } from '../tables/id-set.ts';
import { type Adder, Boxes, type Measure } from './fold.ts';

export class Distinct extends Boxes<IdSet> implements Measure {
  private values = new Dictionary();

  constructor(private readonly field: string) {
    super();
  }

  get shared(): number {
    return this.values.size - 1;
  }

  adder(view: View): Adder {
    const column = view.column(this.field);
    const ids = new Int32Array(BATCH_SIZE);
    return ({ rows, size }, cells) => {
      // Two short loops let the processor overlap their cache misses.
      for (let n = 0; n < size; n++) ids[n] = this.values.idOfCell(column, rows[n]);
      for (let n = 0; n < size; n++) if (ids[n] !== NULL_ID) this.box(cells[n]).add(ids[n]);
    };
  }

  merge(into: number, from: number): void {
    const set = this.boxes[from];
    if (set) this.box(into).addAll(set);
  }

  save(cell: number): Stored {
    return (this.boxes[cell]?.ids() ?? []).map((id) => storeValue(this.values.valueAt(id)));
  }

  load(cell: number, stored: Stored): void {
    for (const value of stored as Stored[]) this.box(cell).add(this.values.idOf(loadValue(value)));
  }

  override clear(): void {
    super.clear();
    this.values = new Dictionary();
  }

  result(cell: number): Value {
    return this.boxes[cell]?.size ?? 0;
  }

  protected empty(): IdSet {
    return new IdSet();
  }
}
