import { keyText } from './json.ts';
import { compareNumbers } from './numbers.ts';
import { isNumeric, type Value } from './values.ts';

/** Surrogates stand for code points above every other UTF-16 unit. */
const unitRank = (unit: number): number => (unit >= 0xd800 && unit < 0xe000 ? unit + 0x10000 : unit);

/** Orders by code point, which `<` does not. */
export function compareText(a: string, b: string): number {
  if (a === b) return 0;
  const shared = Math.min(a.length, b.length);
  for (let i = 0; i < shared; i++) {
    if (a.charCodeAt(i) !== b.charCodeAt(i)) return unitRank(a.charCodeAt(i)) - unitRank(b.charCodeAt(i));
  }
  return a.length - b.length;
}

function typeRank(value: Value): number {
  if (isNumeric(value)) return 0;
  if (typeof value === 'string') return 1;
  if (typeof value === 'boolean') return 2;
  return value === null ? 4 : 3;
}

/** A total order: numbers, text, booleans, objects and arrays, null. Nothing is converted. */
export function compareValues(a: Value, b: Value): number {
  if (isNumeric(a) && isNumeric(b)) return compareNumbers(a, b);
  if (typeof a === 'string' && typeof b === 'string') return compareText(a, b);
  return typeRank(a) - typeRank(b) || compareText(keyText(a), keyText(b));
}

/**
 * Breaks ties between rows of one time, and with that time identifies a row.
 * An event has its arrival time, its source and shard, and its line there.
 * A computed row has its window's start, its group's key text, and its position in that group.
 */
export type Order = readonly [major: number, lane: string, minor: number];

export function compareOrder(a: Order, b: Order): number {
  return a[0] - b[0] || compareText(a[1], b[1]) || a[2] - b[2];
}
