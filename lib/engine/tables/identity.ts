import { keyText } from '../../core/json.ts';
import { simplest } from '../../core/numbers.ts';
import { isNumeric, type Value } from '../../core/values.ts';
import { ByteSink } from '../../decode/byte-sink.ts';
import type { Column } from '../../decode/column.ts';
import { TEXT } from '../../decode/kinds.ts';

/** Starts the bytes of a value that is not text. No UTF-8 has it. */
export const NOT_TEXT = 0xff;
const NUMBER_BYTES = 10;

/** Points at bytes that are equal exactly when two values are the same key. */
export class Identity {
  view: DataView;
  start = 0;
  end = 0;
  private readonly scratch = new ByteSink();

  constructor() {
    this.scratch.reserve(NUMBER_BYTES);
    this.view = this.scratch.view;
  }

  ofCell(column: Column, i: number): void {
    if (column.kinds[i] !== TEXT) this.ofValue(column.get(i));
    else {
      this.view = column.view;
      this.start = column.starts[i];
      this.end = column.ends[i];
    }
  }

  ofValue(given: Value): void {
    const value = isNumeric(given) ? simplest(given) : given;
    if (typeof value === 'number') this.ofNumber(value);
    else if (typeof value === 'string' && value.isWellFormed()) this.write(value, 0);
    else {
      this.write(keyText(value), 1);
      this.scratch.bytes[0] = NOT_TEXT;
    }
  }

  private ofNumber(number: number): void {
    this.scratch.view.setUint16(0, 0xffff);
    // Adding zero turns -0 into 0.
    this.scratch.view.setFloat64(2, number + 0, true);
    this.pointAtScratch(NUMBER_BYTES);
  }

  private write(text: string, at: number): void {
    this.scratch.length = at;
    this.scratch.appendText(text);
    this.pointAtScratch(this.scratch.length);
  }

  private pointAtScratch(end: number): void {
    this.view = this.scratch.view;
    this.start = 0;
    this.end = end;
  }
}
