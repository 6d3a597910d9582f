import { toDouble } from '../../core/numbers.ts';
import type { Stored } from '../../core/stored.ts';
import type { Numeric, Value } from '../../core/values.ts';
import { NULL } from '../../decode/kinds.ts';
import { numericColumn } from '../stages/columns.ts';
import type { View } from '../stages/frame.ts';
import { type Adder, Boxes, type Measure } from './fold.ts';

const double = new Float64Array(1);
const halves = new Int32Array(double.buffer);

/** A double's sign, exponent and first seven bits: values that share them differ by under 0.8%. */
function bucketOf(value: number): number {
  double[0] = value + 0;
  return halves[1] >> 13;
}

/** How many values fell in one bucket, and the least of them. */
interface Bucket {
  count: number;
  least: number;
}

/** The result is a value that really occurred, at most 0.8% from the one at that rank. */
export class Percentile extends Boxes<Map<number, Bucket>> implements Measure {
  constructor(
    private readonly where: string,
    private readonly field: string,
    private readonly at: number,
  ) {
    super();
  }

  adder(view: View): Adder {
    const column = numericColumn(view, this.where, this.field);
    return ({ rows, size }, cells) => {
      for (let n = 0; n < size; n++) {
        if (column.kinds[rows[n]] > NULL) this.include(cells[n], toDouble(column.get(rows[n]) as Numeric), 1);
      }
    };
  }

  merge(into: number, from: number): void {
    for (const { least, count } of this.boxes[from]?.values() ?? []) this.include(into, least, count);
  }

  save(cell: number): Stored {
    return this.buckets(cell).flatMap(({ least, count }) => [least, count]);
  }

  load(cell: number, stored: Stored): void {
    const pairs = stored as number[];
    for (let at = 0; at < pairs.length; at += 2) this.include(cell, pairs[at], pairs[at + 1]);
  }

  result(cell: number): Value {
    const buckets = this.buckets(cell);
    // The nearest rank. The nudge keeps 0.07 * 100 from rounding up to 8.
    let rank = Math.ceil(buckets.reduce((total, { count }) => total + count, 0) * this.at - 1e-9);
    for (const { least, count } of buckets) {
      rank -= count;
      if (rank <= 0) return Number.isFinite(least) ? least : null;
    }
    return null;
  }

  protected empty(): Map<number, Bucket> {
    return new Map();
  }

  private buckets(cell: number): Bucket[] {
    return [...(this.boxes[cell]?.values() ?? [])].sort((a, b) => a.least - b.least);
  }

  private include(cell: number, least: number, count: number): void {
    const buckets = this.box(cell);
    const bucket = buckets.get(bucketOf(least));
    if (bucket) {
      bucket.count += count;
      bucket.least = Math.min(bucket.least, least);
    } else buckets.set(bucketOf(least), { count, least: least + 0 });
  }
}
