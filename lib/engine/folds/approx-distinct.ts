import type { Stored } from '../../core/stored.ts';
import type { Value } from '../../core/values.ts';
import { NULL } from '../../decode/kinds.ts';
import type { View } from '../stages/frame.ts';
import { hashBytes } from '../tables/hash.ts';
import { IdSet } from '../tables/id-set.ts';
import { Identity } from '../tables/identity.ts';
import { type Adder, Boxes, type Measure } from './fold.ts';

/** 2^14 registers give a standard error of 0.8%. */
const REGISTERS = 1 << 14;
const RANK_BITS = 6;
/** A mark is 24 bits of one hash, whose top 14 pick a register, above the rank of a second hash. */
const SPARE_BITS = 24 - 14 + RANK_BITS;
const MOST_MARKS = 2048;

/** A HyperLogLog. While it has few marks it lists them, which is smaller and nearly exact. */
class Sketch {
  marks: IdSet | undefined = new IdSet();
  registers: Uint8Array | undefined = undefined;

  add(mark: number): void {
    if (this.registers) {
      const register = mark >>> SPARE_BITS;
      this.registers[register] = Math.max(this.registers[register], mark & ((1 << RANK_BITS) - 1));
    } else if (this.marks) {
      this.marks.add(mark);
      if (this.marks.size > MOST_MARKS) this.dense();
    }
  }

  include(other: readonly number[] | Uint8Array): void {
    if (other instanceof Uint8Array) {
      const registers = this.dense();
      for (let at = 0; at < REGISTERS; at++) registers[at] = Math.max(registers[at], other[at]);
    } else for (const mark of other) this.add(mark);
  }

  contents(): number[] | Uint8Array {
    return this.registers ?? this.marks?.ids() ?? [];
  }

  /** Otmar Ertl's estimator, which needs no table of corrections between small and large counts. */
  estimate(): number {
    if (!this.registers) return this.marks?.size ?? 0;
    let empty = 0;
    let weight = 0;
    for (const rank of this.registers) {
      if (rank === 0) empty++;
      else weight += 2 ** -rank;
    }
    let power = empty / REGISTERS;
    let series = power;
    for (let factor = 1; power > 1e-18; factor *= 2) {
      power *= power;
      series += power * factor;
    }
    return Math.round((REGISTERS * REGISTERS) / (2 * Math.LN2 * (weight + REGISTERS * series)));
  }

  private dense(): Uint8Array {
    if (this.registers) return this.registers;
    const marks = this.contents();
    this.marks = undefined;
    this.registers = new Uint8Array(REGISTERS);
    this.include(marks);
    return this.registers;
  }
}

export class ApproxDistinct extends Boxes<Sketch> implements Measure {
  constructor(private readonly field: string) {
    super();
  }

  adder(view: View): Adder {
    const column = view.column(this.field);
    const identity = new Identity();
    return ({ rows, size }, cells) => {
      for (let n = 0; n < size; n++) {
        if (column.kinds[rows[n]] <= NULL) continue;
        identity.ofCell(column, rows[n]);
        const { view: bytes, start, end } = identity;
        const rank = Math.clz32(hashBytes(bytes, start, end, 0x5bd1e995)) + 1;
        this.box(cells[n]).add(((hashBytes(bytes, start, end, 0) >>> 8) << RANK_BITS) | rank);
      }
    };
  }

  merge(into: number, from: number): void {
    const sketch = this.boxes[from];
    if (sketch) this.box(into).include(sketch.contents());
  }

  save(cell: number): Stored {
    return this.boxes[cell]?.contents().slice() ?? null;
  }

  load(cell: number, stored: Stored): void {
    if (stored !== null) this.box(cell).include(stored as number[] | Uint8Array);
  }

  result(cell: number): Value {
    return this.boxes[cell]?.estimate() ?? 0;
  }

  protected empty(): Sketch {
    return new Sketch();
  }
}
