import type { Order } from '../core/order.ts';
import type { Window } from '../core/time.ts';
import type { Row, Value } from '../core/values.ts';

/** A row on its way between nodes. `time` and `order` identify it, whatever was renamed or removed. */
export interface Item {
  row: Row;
  /** The event's time, or the window's end minus 1 ms. */
  time: number;
  order: Order;
  window: Window | undefined;
  /** The key text of the group values, such as `["desk"]`. Undefined for an event. */
  group: string | undefined;
}

/**
 * `add`: rows of a window that just closed, or events. `revise`: rows of a window that had closed before.
 * `retract`: earlier rows that no longer hold; a replacement, if there is one, follows in the same advance.
 */
export type Change = 'add' | 'revise' | 'retract';

export interface Rows {
  change: Change;
  items: Item[];
}

/** A late or rejected event. */
export interface KeptEvent {
  kind: 'late' | 'rejected';
  /** The source, or the node that made the row. */
  node: string;
  reason: string;
  /** Locates the event: `[arrival, lane, line]`. */
  order: Order;
  /** Its event time, if it has a readable one. */
  time: number | undefined;
  /** The event exactly as it came. */
  bytes: Uint8Array;
  /** Its fields if it can be parsed, or else its text. */
  event: Value;
}

export type Emission = ({ type: 'rows'; output: string } & Rows) | { type: 'kept'; events: KeptEvent[] };

export function itemId({ time, order }: Pick<Item, 'time' | 'order'>): string {
  return `${time} ${order[0]} ${order[2]} ${order[1]}`;
}
