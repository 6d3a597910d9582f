import { compareValues, type Order } from '../../core/order.ts';
import { loadValue, type Stored, storeValue } from '../../core/stored.ts';
import type { Value } from '../../core/values.ts';
import { NULL, NUMBER } from '../../decode/kinds.ts';
import { byTimeAndArrival } from '../held-rows.ts';
import { orderingColumn } from '../stages/columns.ts';
import type { View } from '../stages/frame.ts';
import { withRoom } from '../tables/arrays.ts';
import type { Adder, Measure } from './fold.ts';

/** 1 looks for the greatest or last, -1 for the least or first. */
export type Direction = 1 | -1;

/** `min` and `max`. Doubles and all other values compete apart, and meet in the result. */
export class Extreme implements Measure {
  /** Each best double times the direction, or -Infinity. */
  private doubles = new Float64Array(0);
  private readonly others = new Map<number, Value>();

  constructor(
    private readonly field: string,
    private readonly text: boolean | undefined,
    private readonly direction: Direction,
  ) {}

  adder(view: View): Adder {
    const column = orderingColumn(view, this.field, this.text);
    const { kinds, numbers } = column;
    return ({ rows, size }, cells) => {
      const { doubles, direction } = this;
      for (let n = 0; n < size; n++) {
        const i = rows[n];
        if (kinds[i] === NUMBER) {
          if (numbers[i] * direction > doubles[cells[n]]) doubles[cells[n]] = numbers[i] * direction;
        } else if (kinds[i] > NULL) this.offer(cells[n], column.get(i));
      }
    };
  }

  reset(cell: number): void {
    this.doubles = withRoom(this.doubles, cell + 1);
    this.doubles[cell] = -Infinity;
    if (this.others.size) this.others.delete(cell);
  }

  merge(into: number, from: number): void {
    this.doubles[into] = Math.max(this.doubles[into], this.doubles[from]);
    const other = this.others.size ? this.others.get(from) : undefined;
    if (other !== undefined) this.offer(into, other);
  }

  save(cell: number): Stored {
    return storeValue(this.result(cell));
  }

  load(cell: number, stored: Stored): void {
    if (typeof stored === 'number') this.doubles[cell] = stored * this.direction;
    else if (stored !== null) this.others.set(cell, loadValue(stored));
  }

  clear(): void {
    this.doubles = new Float64Array(0);
    this.others.clear();
  }

  result(cell: number): Value {
    const double = Number.isFinite(this.doubles[cell]) ? this.doubles[cell] * this.direction + 0 : null;
    const other = this.others.size ? this.others.get(cell) : undefined;
    return other !== undefined && (double === null || this.beats(other, double)) ? other : double;
  }

  private beats(a: Value, b: Value): boolean {
    return compareValues(a, b) * this.direction > 0;
  }

  private offer(cell: number, value: Value): void {
    const best = this.others.get(cell);
    if (best === undefined || this.beats(value, best)) this.others.set(cell, value);
  }
}

interface Sighting {
  time: number;
  order: Order;
  value: Value;
}

/** `first` and `last`: by event time, then arrival. */
export class Edge implements Measure {
  private sightings: (Sighting | undefined)[] = [];

  constructor(
    private readonly field: string,
    private readonly direction: Direction,
  ) {}

  adder(view: View): Adder {
    const column = view.column(this.field);
    const frame = view.frame;
    return ({ rows, size }, cells) => {
      // Events come roughly in time order, so starting from the wanted end meets few winners.
      const step = -this.direction;
      for (let n = step > 0 ? 0 : size - 1; n >= 0 && n < size; n += step) {
        const i = rows[n];
        const best = this.sightings[cells[n]];
        const time = frame.times[i];
        if (column.kinds[i] <= NULL || (best !== undefined && (time - best.time) * this.direction < 0)) continue;
        this.offer(cells[n], { time, order: frame.order(i), value: column.get(i) });
      }
    };
  }

  reset(cell: number): void {
    this.sightings[cell] = undefined;
  }

  merge(into: number, from: number): void {
    const sighting = this.sightings[from];
    if (sighting) this.offer(into, sighting);
  }

  save(cell: number): Stored {
    const best = this.sightings[cell];
    return best ? [best.time, best.order, storeValue(best.value)] : null;
  }

  load(cell: number, stored: Stored): void {
    if (stored === null) return;
    const [time, order, value] = stored as [number, Order, Stored];
    this.sightings[cell] = { time, order, value: loadValue(value) };
  }

  clear(): void {
    this.sightings = [];
  }

  result(cell: number): Value {
    return this.sightings[cell]?.value ?? null;
  }

  private offer(cell: number, sighting: Sighting): void {
    const best = this.sightings[cell];
    if (!best || byTimeAndArrival(sighting, best) * this.direction > 0) {
      this.sightings[cell] = sighting;
    }
  }
}
