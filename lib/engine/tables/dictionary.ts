import { printsAsLargeInteger, simplest } from '../../core/numbers.ts';
import { isNumeric, type Value } from '../../core/values.ts';
import type { Column } from '../../decode/column.ts';
import { NULL, NUMBER, TEXT } from '../../decode/kinds.ts';
import { withRoom } from './arrays.ts';
import { ByteTable } from './byte-table.ts';
import { Identity, NOT_TEXT } from './identity.ts';
import { PairTable } from './pair-table.ts';

export const NULL_ID = 0;

const double = new Float64Array(1);
const halves = new Int32Array(double.buffer);
/** The high half of a NaN, which no number in a column has. */
const INTEGER_MARK = 0x7ff80001;
const SMALL_INTEGERS = 4096;

/** Gives each distinct value a dense id. Text is interned by its bytes, so a known key costs no string. */
export class Dictionary {
  size = 1;
  private readonly identity = new Identity();
  private readonly texts = new ByteTable();
  /** Ids by value, for integers from zero that lie close enough together. Zero means that it is not here. */
  private byCount = new Int32Array(0);
  private readonly byBits = new PairTable();
  /** By id: a number, or for any other value its entry in `texts`. */
  private contents = new Float64Array(8);
  private isNumber = new Uint8Array(8);
  private readonly others = new Map<number, Value>();
  /** Spares encoding a string that comes again and again. */
  private readonly recentTexts = new Map<string, number>();

  idOfCell(column: Column, i: number): number {
    const kind = column.kinds[i];
    if (kind === NUMBER) return this.idOfNumber(column.numbers[i]);
    if (kind === TEXT) return this.idOfBytes(column.view, column.starts[i], column.ends[i]);
    if (kind <= NULL) return NULL_ID;
    const value = column.values[i];
    if (typeof value !== 'string') return this.idOf(value);
    let id = this.recentTexts.get(value);
    if (id === undefined) {
      if (this.recentTexts.size === 4096) this.recentTexts.clear();
      id = this.idOf(value);
      this.recentTexts.set(value, id);
    }
    return id;
  }

  idOf(given: Value): number {
    const value = isNumeric(given) ? simplest(given) : given;
    if (value === null) return NULL_ID;
    if (typeof value === 'number') return this.idOfNumber(value);
    const { identity, size: known } = this;
    identity.ofValue(value);
    const id = this.idOfBytes(identity.view, identity.start, identity.end);
    if (id === known && value !== '' && identity.view.getUint8(identity.start) === NOT_TEXT) this.others.set(id, value);
    return id;
  }

  valueAt(id: number): Value {
    if (id === NULL_ID) return null;
    if (this.isNumber[id]) return this.contents[id];
    return this.others.get(id) ?? this.texts.textOf(this.contents[id]);
  }

  private idOfNumber(number: number): number {
    const count = number | 0;
    const id = count === number && count >>> 0 < this.byCount.length ? this.byCount[count] : 0;
    return id !== 0 ? id : this.lookUpNumber(number);
  }

  private lookUpNumber(number: number): number {
    let low = number | 0;
    let high = INTEGER_MARK;
    if (low !== number) {
      if (printsAsLargeInteger(number)) return this.idOf(number);
      double[0] = number;
      low = halves[0];
      high = halves[1];
    }
    const known = this.byBits.get(high, low);
    const id = known < 0 ? this.append(number + 0, 1) : known;
    if (high === INTEGER_MARK && low >= 0 && low < SMALL_INTEGERS + this.size * 8) {
      this.byCount = withRoom(this.byCount, low + 1);
      this.byCount[low] = id;
    } else if (known < 0) this.byBits.add(high, low, id);
    return id;
  }

  private idOfBytes(view: DataView, start: number, end: number): number {
    const id = this.texts.getOrAdd(view, start, end, this.size);
    return id === this.size ? this.append(this.texts.size - 1, 0) : id;
  }

  private append(content: number, isNumber: number): number {
    const id = this.size++;
    if (id === this.contents.length) {
      this.contents = withRoom(this.contents, id + 1);
      this.isNumber = withRoom(this.isNumber, id + 1);
    }
    this.contents[id] = content;
    this.isNumber[id] = isNumber;
    return id;
  }
}
