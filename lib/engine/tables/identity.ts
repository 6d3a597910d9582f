import { keyText } from '../../core/json.ts';
import { simplest } from '../../core/numbers.ts';
import { isNumeric, type Value } from '../../core/values.ts';
import { viewOf } from '../../decode/bytes.ts';
import type { Column } from '../../decode/column.ts';
import { PADDING } from '../../decode/input.ts';
import { TEXT } from '../../decode/kinds.ts';

/** Starts the bytes of a value that is not text. No UTF-8 has it. */
export const NOT_TEXT = 0xff;

/** Points at bytes that are equal exactly when two values are the same key. */
export class Identity {
  view: DataView;
  start = 0;
  end = 0;
  private scratch = Buffer.alloc(64);
  private scratchView = viewOf(this.scratch);

  constructor() {
    this.view = this.scratchView;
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
      this.scratch[0] = NOT_TEXT;
    }
  }

  private ofNumber(number: number): void {
    this.scratchView.setUint16(0, 0xffff);
    // Adding zero turns -0 into 0.
    this.scratchView.setFloat64(2, number + 0, true);
    this.pointAtScratch(10);
  }

  private write(text: string, at: number): void {
    const room = at + text.length * 3 + PADDING;
    if (room > this.scratch.length) {
      this.scratch = Buffer.alloc(room);
      this.scratchView = viewOf(this.scratch);
    }
    this.pointAtScratch(at + this.scratch.write(text, at));
  }

  private pointAtScratch(end: number): void {
    this.view = this.scratchView;
    this.start = 0;
    this.end = end;
  }
}
