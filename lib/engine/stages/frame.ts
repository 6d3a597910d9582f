import { BadValueError } from '../../core/errors.ts';
import type { Order } from '../../core/order.ts';
import type { Window } from '../../core/time.ts';
import { BATCH_SIZE, type Column } from '../../decode/column.ts';
import type { Decoder } from '../../decode/decoder.ts';
import type { Held } from '../items.ts';

export const EVERY_ROW = new Uint8Array(BATCH_SIZE).fill(1);

/** The places in a batch of the rows that reach one node. */
export class Picks {
  readonly rows = new Int32Array(BATCH_SIZE);
  size = 0;
}

/** One batch of a source's events or of a stateful node's rows, as every node that reads it sees it. */
export abstract class Frame {
  count = 0;
  readonly times = new Float64Array(BATCH_SIZE);
  /** 1 for a row that no node has rejected. */
  readonly live = new Uint8Array(BATCH_SIZE);
  /** 1 for a row that no node on the way to any state has rejected. */
  readonly counted = new Uint8Array(BATCH_SIZE);
  readonly rejected = new Map<number, string>();
  readonly late = new Map<number, string>();
  /** Fill the derived columns and masks for each batch. A step comes after those that it reads. */
  readonly steps: (() => void)[] = [];

  abstract order(i: number): Order;
  abstract window(i: number): Window | undefined;
  abstract group(i: number): string | undefined;

  reject(i: number, reason: string): void {
    this.live[i] = 0;
    this.rejected.set(i, reason);
  }

  /** Rejects the row if the error is about its values. */
  fail(i: number, where: string, error: unknown): void {
    if (!(error instanceof BadValueError)) throw error;
    this.reject(i, `${where}: ${error.message}`);
  }

  miss(i: number, reason: string): void {
    if (!this.late.has(i)) this.late.set(i, reason);
  }
}

/** A `dedupe` decides only once rejections are known, so it closes rows off rather than filtering them. */
export interface Gate {
  readonly open: Uint8Array;
  readonly behind: Inlet[];
}

/** A frame's rows as they leave one node. Columns are asked for once, before the first batch. */
export interface View {
  readonly frame: Frame;
  /** 1 for a row that passed the filters so far. */
  readonly mask: Uint8Array;
  readonly gates: readonly Gate[];
  /** An `optional` field is not reported when no event has it. */
  column(field: string, optional?: boolean): Column;
  hold(i: number): Held;
  /** Present while each row follows from its event's text alone, so that it can be made later, or never. */
  readonly verbatim: Verbatim | undefined;
}

export interface Verbatim {
  readonly decoder: Decoder;
  /** The text, once trimmed, is the row as JSON. */
  readonly isJson: boolean;
  open(text: string): Held;
}

/** Where rows enter an operator or an output. */
export interface Inlet {
  accept(picks: Picks): void;
  /** Takes back rows that were accepted before. Only inlets of revisable rows have it. */
  retract?(picks: Picks): void;
  /** The watermark from which a row of this time would count nowhere. */
  horizon(time: number): number;
  /** The earliest event time that a shard with this floor may fold into a partial. */
  foldableFrom(floor: number): number;
}
