import { parseJson, toJson } from '../core/json.ts';
import type { Order } from '../core/order.ts';
import type { Window } from '../core/time.ts';
import type { Row, Value } from '../core/values.ts';

/** A row, or the JSON text of one that no node has had to open. */
export type Held = Row | string;

export function rowOf(held: Held): Row {
  return typeof held === 'string' ? (parseJson(held) as Row) : held;
}

/** A row whose JSON is still the bytes that it came as. */
export class JsonBytes {
  constructor(
    readonly page: { readonly bytes: Buffer; readonly view: DataView },
    readonly start: number,
    readonly end: number,
  ) {}

  toString(): string {
    return this.page.bytes.toString('utf8', this.start, this.end);
  }
}

/** A row on its way between nodes. `time` and `order` identify it, whatever was renamed or removed. */
export class Item {
  constructor(
    private content: Held | JsonBytes,
    /** The event's time, or the window's end minus 1 ms. */
    readonly time: number,
    readonly order: Order,
    readonly window: Window | undefined,
    /** The key text of the group values, such as `["desk"]`. Undefined for an event. */
    readonly group: string | undefined,
  ) {}

  get held(): Held {
    if (this.content instanceof JsonBytes) this.content = this.content.toString();
    return this.content;
  }

  get row(): Row {
    this.content = rowOf(this.held);
    return this.content;
  }

  /** The row as one line of JSON. */
  get json(): string {
    const { held } = this;
    return typeof held === 'string' ? held : toJson(held);
  }

  /** Present until the row is asked for in any other form. */
  get bytes(): JsonBytes | undefined {
    return this.content instanceof JsonBytes ? this.content : undefined;
  }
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
