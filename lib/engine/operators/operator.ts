import type { Stored } from '../../core/stored.ts';
import type { Rows } from '../items.ts';
import type { Inlet, View } from '../stages/frame.ts';
import type { PreviewClock } from '../windows/windowing.ts';

/** A stateful node. */
export interface Operator {
  /** How many keys, sessions or rows it holds. */
  readonly size: number;
  inlet(view: View, side: number): Inlet;
  /** With `clock`, the rows are provisional and the operator is a copy that is then thrown away. */
  advance(watermark: number, clock?: PreviewClock): Iterable<Rows>;
  /** After an advance: the provisional rows that it has if nothing more comes. Changes nothing. */
  peek(clock: PreviewClock): Iterable<Rows>;
  /** The least watermark above this one that could give rows, whatever other shards hold. */
  nextDue(watermark: number): number;
  /** Only after an advance. */
  save(): Stored;
  /** Replaces all state. */
  restore(stored: Stored, watermark: number): void;
}
