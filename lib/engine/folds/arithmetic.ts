import { add, divide, toDouble } from '../../core/numbers.ts';
import { loadValue, type Stored, storeValue } from '../../core/stored.ts';
import type { Numeric, Value } from '../../core/values.ts';
import { NULL, NUMBER } from '../../decode/kinds.ts';
import { numericColumn } from '../stages/columns.ts';
import type { View } from '../stages/frame.ts';
import { withRoom } from '../tables/arrays.ts';
import type { Adder, Measure } from './fold.ts';

const finiteOrNull = (value: Numeric): Value => (typeof value !== 'number' || Number.isFinite(value) ? value : null);

export class Count implements Measure {
  private counts = new Float64Array(0);

  constructor(private readonly field: string | undefined) {}

  adder(view: View): Adder {
    const kinds = this.field === undefined ? undefined : view.column(this.field).kinds;
    return ({ rows, size }, cells) => {
      const counts = this.counts;
      for (let n = 0; n < size; n++) if (kinds === undefined || kinds[rows[n]] > NULL) counts[cells[n]]++;
    };
  }

  reset(cell: number): void {
    this.counts = withRoom(this.counts, cell + 1);
    this.counts[cell] = 0;
  }

  merge(into: number, from: number): void {
    this.counts[into] += this.counts[from];
  }

  save(cell: number): Stored {
    return this.counts[cell];
  }

  load(cell: number, stored: Stored): void {
    this.counts[cell] = stored as number;
  }

  clear(): void {
    this.counts = new Float64Array(0);
  }

  result(cell: number): Value {
    return this.counts[cell];
  }
}

/** `sum` and `avg`: a double, beside an exact part for decimals and for integers that outgrow it. */
export class Sum implements Measure {
  /** Per cell: the double, and how many values were added. */
  private state = new Float64Array(0);
  private readonly exact = new Map<number, Numeric>();

  constructor(
    private readonly where: string,
    private readonly field: string,
    private readonly average: boolean,
  ) {}

  adder(view: View): Adder {
    const { kinds, numbers, values } = numericColumn(view, this.where, this.field);
    return ({ rows, size }, cells) => {
      const state = this.state;
      for (let n = 0; n < size; n++) {
        const i = rows[n];
        if (kinds[i] <= NULL) continue;
        state[cells[n] * 2 + 1]++;
        if (kinds[i] === NUMBER) this.addDouble(cells[n], numbers[i]);
        else this.addExact(cells[n], values[i] as Numeric);
      }
    };
  }

  reset(cell: number): void {
    this.state = withRoom(this.state, cell * 2 + 2);
    this.state[cell * 2] = 0;
    this.state[cell * 2 + 1] = 0;
    if (this.exact.size) this.exact.delete(cell);
  }

  merge(into: number, from: number): void {
    this.addDouble(into, this.state[from * 2]);
    this.state[into * 2 + 1] += this.state[from * 2 + 1];
    const exact = this.exact.size ? this.exact.get(from) : undefined;
    if (exact !== undefined) this.addExact(into, exact);
  }

  save(cell: number): Stored {
    const [double, count, exact] = [this.state[cell * 2], this.state[cell * 2 + 1], this.exact.get(cell)];
    if (exact !== undefined) return [double, count, storeValue(exact)];
    // A sum needs to know only whether there was a value.
    return count === 0 ? null : this.average ? [double, count] : double;
  }

  load(cell: number, stored: Stored): void {
    if (stored === null) return;
    const [double, count, exact] = typeof stored === 'number' ? [stored, 1] : (stored as [number, number, Stored?]);
    this.state[cell * 2] = double;
    this.state[cell * 2 + 1] = count;
    if (exact !== undefined) this.exact.set(cell, loadValue(exact) as Numeric);
  }

  clear(): void {
    this.state = new Float64Array(0);
    this.exact.clear();
  }

  result(cell: number): Value {
    const double = this.state[cell * 2];
    const count = this.state[cell * 2 + 1];
    if (count === 0 || !Number.isFinite(double)) return null;
    const exact = this.exact.size ? this.exact.get(cell) : undefined;
    const sum = exact === undefined ? double : add(exact, double);
    return finiteOrNull(this.average ? divide(sum, count) : sum);
  }

  private addDouble(cell: number, addend: number): void {
    const sum = this.state[cell * 2] + addend;
    if (Math.abs(sum) <= Number.MAX_SAFE_INTEGER || !Number.isSafeInteger(addend)) this.state[cell * 2] = sum;
    else this.addExact(cell, addend);
  }

  private addExact(cell: number, addend: Numeric): void {
    this.exact.set(cell, add(this.exact.get(cell) ?? 0, addend));
  }
}

/** The sample standard deviation, from running means, which keep their precision where sums of squares do not. */
export class Deviation implements Measure {
  /** Per cell: count, mean, and the sum of squared distances from it. */
  private state = new Float64Array(0);

  constructor(
    private readonly where: string,
    private readonly field: string,
  ) {}

  adder(view: View): Adder {
    const { kinds, numbers, values } = numericColumn(view, this.where, this.field);
    return ({ rows, size }, cells) => {
      for (let n = 0; n < size; n++) {
        const i = rows[n];
        if (kinds[i] <= NULL) continue;
        this.include(cells[n] * 3, 1, kinds[i] === NUMBER ? numbers[i] : toDouble(values[i] as Numeric), 0);
      }
    };
  }

  reset(cell: number): void {
    this.state = withRoom(this.state, cell * 3 + 3);
    this.state.fill(0, cell * 3, cell * 3 + 3);
  }

  merge(into: number, from: number): void {
    const at = from * 3;
    if (this.state[at]) this.include(into * 3, this.state[at], this.state[at + 1], this.state[at + 2]);
  }

  save(cell: number): Stored {
    return [this.state[cell * 3], this.state[cell * 3 + 1], this.state[cell * 3 + 2]];
  }

  load(cell: number, stored: Stored): void {
    this.state.set(stored as number[], cell * 3);
  }

  clear(): void {
    this.state = new Float64Array(0);
  }

  result(cell: number): Value {
    const count = this.state[cell * 3];
    return count < 2 ? null : finiteOrNull(Math.sqrt(this.state[cell * 3 + 2] / (count - 1)));
  }

  private include(at: number, count: number, mean: number, squares: number): void {
    const state = this.state;
    const share = count / (state[at] + count);
    const distance = mean - state[at + 1];
    state[at + 2] += squares + distance * state[at] * distance * share;
    state[at + 1] += distance * share;
    state[at] += count;
  }
}
