import { loadValue, type Stored, storeValue } from '../../core/stored.ts';
import type { Value } from '../../core/values.ts';
import type { Column } from '../../decode/column.ts';
import type { Picks } from '../stages/frame.ts';
import { withRoom } from './arrays.ts';
import { Dictionary } from './dictionary.ts';
import { PairTable } from './pair-table.ts';

/** Gives each tuple of group values a small id. A longer tuple is the pair of a shorter one and its last value. */
export class KeyTable {
  private readonly values = new Dictionary();
  private readonly tuples: PairTable[];
  private parts = new Int32Array(0);
  private tupleCount = 0;

  constructor(readonly width: number) {
    this.tuples = Array.from({ length: width - 1 }, () => new PairTable());
  }

  /** Writes the key of each pick into `keys`, in the order of the picks. */
  assign(columns: Column[], { rows, size }: Picks, keys: Int32Array): void {
    const values = this.values;
    if (columns.length === 0) keys.fill(0, 0, size);
    for (let field = 0; field < columns.length; field++) {
      const column = columns[field];
      for (let n = 0; n < size; n++) {
        const value = values.idOfCell(column, rows[n]);
        keys[n] = field === 0 ? value : this.extend(field, keys[n], value);
      }
    }
  }

  valuesOf(key: number): Value[] {
    const values: Value[] = new Array(this.width);
    let rest = key;
    for (let field = this.width - 1; field > 0; field--) {
      values[field] = this.values.valueAt(this.parts[rest * 2 + 1]);
      rest = this.parts[rest * 2];
    }
    if (this.width) values[0] = this.values.valueAt(rest);
    return values;
  }

  save(key: number, into: Stored[]): void {
    for (const value of this.valuesOf(key)) into.push(storeValue(value));
  }

  /** The key whose saved values start at `at`. */
  load(stored: readonly Stored[], at: number): number {
    let key = 0;
    for (let field = 0; field < this.width; field++) {
      const value = this.values.idOf(loadValue(stored[at + field]));
      key = field === 0 ? value : this.extend(field, key, value);
    }
    return key;
  }

  private extend(field: number, prefix: number, value: number): number {
    let tuple = this.tuples[field - 1].get(prefix, value);
    if (tuple < 0) {
      tuple = this.tupleCount++;
      this.tuples[field - 1].add(prefix, value, tuple);
      this.parts = withRoom(this.parts, tuple * 2 + 2);
      this.parts[tuple * 2] = prefix;
      this.parts[tuple * 2 + 1] = value;
    }
    return tuple;
  }
}
