import { compareOrder, type Order } from '../core/order.ts';
import { loadValue, type Stored, storeValue } from '../core/stored.ts';
import type { Held } from './items.ts';

/** An input row that a fold keeps. */
export interface HeldRow {
  held: Held;
  time: number;
  order: Order;
}

export function byTimeAndArrival(a: Omit<HeldRow, 'held'>, b: Omit<HeldRow, 'held'>): number {
  return a.time - b.time || compareOrder(a.order, b.order);
}

export function storeHeldRow({ held, time, order }: HeldRow): Stored {
  return [storeValue(held), time, order];
}

export function loadHeldRow(stored: Stored): HeldRow {
  const [held, time, order] = stored as [Stored, number, Order];
  return { held: loadValue(held) as Held, time, order };
}
