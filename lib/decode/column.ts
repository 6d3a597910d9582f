import type { Value } from '../core/values.ts';
import { viewOf } from './bytes.ts';
import { BOXED, MISSING, NULL, NUMBER, TEXT } from './kinds.ts';
import { cachedText } from './text-cache.ts';

/** Events are decoded and folded this many at a time, so that their columns stay in the processor's cache. */
export const BATCH_SIZE = 1024;

const NO_BYTES = Buffer.alloc(0);
const NO_VIEW = viewOf(NO_BYTES);

/** One field of a batch of events. It is filled again for each batch. */
export class Column {
  readonly kinds = new Uint8Array(BATCH_SIZE);
  readonly numbers = new Float64Array(BATCH_SIZE);
  readonly starts = new Int32Array(BATCH_SIZE);
  readonly ends = new Int32Array(BATCH_SIZE);
  readonly values: Value[] = new Array(BATCH_SIZE).fill(null);
  bytes: Buffer = NO_BYTES;
  view = NO_VIEW;

  /** Says which bytes the spans are in. */
  over(bytes: Buffer, view: DataView): void {
    this.bytes = bytes;
    this.view = view;
  }

  /** Missing reads as null. */
  get(i: number): Value {
    const kind = this.kinds[i];
    if (kind === NUMBER) return this.numbers[i];
    if (kind === TEXT) return cachedText(this.bytes, this.starts[i], this.ends[i]);
    return kind === BOXED ? this.values[i] : null;
  }

  set(i: number, value: Value | undefined): void {
    if (typeof value === 'number') {
      this.kinds[i] = NUMBER;
      this.numbers[i] = value;
    } else if (value === null || value === undefined) {
      this.kinds[i] = value === null ? NULL : MISSING;
    } else {
      this.kinds[i] = BOXED;
      this.values[i] = value;
    }
  }

  /** A number, and where a scanner found it. */
  setDigits(i: number, value: number, start: number, end: number): void {
    this.kinds[i] = NUMBER;
    this.numbers[i] = value;
    this.starts[i] = start;
    this.ends[i] = end;
  }

  /** Both columns must be over the same bytes. */
  copy(i: number, from: Column): void {
    this.over(from.bytes, from.view);
    this.kinds[i] = from.kinds[i];
    this.numbers[i] = from.numbers[i];
    this.starts[i] = from.starts[i];
    this.ends[i] = from.ends[i];
    this.values[i] = from.values[i];
  }
}
