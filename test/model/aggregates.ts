import Big from 'big.js';
import { keyText } from '../../lib/core/json.ts';
import type { Row, Value } from '../../lib/core/values.ts';

export function field(row: Row, path: string): Value {
  if (path in row) return row[path];
  return path.split('.').reduce<Value>((inner, name) => (inner as Row | null)?.[name] ?? null, row);
}

export const spellsNumber = (value: Value) =>
  typeof value === 'string' ? /^-?\d+(\.\d+)?$/.test(value) : typeof value !== 'boolean' && value !== null;

const exact = (value: Value) => new Big(String(value));

export function byCodePoint(a: string, b: string): number {
  return Buffer.compare(Buffer.from(a), Buffer.from(b));
}

/** Of two values that are not null. Test flows never compare numbers with other text. */
export function compare(a: Value, b: Value): number {
  return spellsNumber(a) ? exact(a).cmp(exact(b)) : byCodePoint(String(a), String(b));
}

const total = (values: Value[]) => values.reduce<Big>((sum, value) => sum.plus(exact(value)), new Big(0));
const mean = (values: Value[]) => Number(total(values)) / values.length;
const extreme = (value: Value) => (spellsNumber(value) ? exact(value) : value);
const distinct = (values: Value[]) => new Set(values.map(keyText)).size;

/** Inexact aggregates give the range that a right answer lies in. */
function between(low: number, high: number, share: number): Value {
  return [low - Math.abs(low) * share - 1e-9, high + Math.abs(high) * share + 1e-9];
}

function stddev(values: Value[]): Value {
  if (values.length < 2) return null;
  const middle = mean(values);
  const spread = Math.sqrt(values.reduce<number>((sum, v) => sum + (Number(v) - middle) ** 2, 0) / (values.length - 1));
  return between(spread, spread, 1e-9);
}

function percentile(values: Value[], at: number): Value {
  const sorted = values.map(Number).sort((a, b) => a - b);
  const rank = at * (sorted.length - 1);
  return between(sorted[Math.floor(rank)], sorted[Math.ceil(rank)], 0.0101);
}

const OF_SOME: Record<string, (values: Value[], at: number) => Value> = {
  sum: total,
  min: (values) => extreme(values.toSorted(compare)[0]),
  max: (values) => extreme(values.toSorted(compare)[values.length - 1]),
  avg: (values) => between(mean(values), mean(values), 1e-9),
  first: (values) => values[0],
  last: (values) => values[values.length - 1],
  stddev,
  percentile,
};

/** `rows` are in order of event time, then arrival. */
export function aggregate({ at, ...measure }: Record<string, string | number>, rows: Row[]): Value {
  const [[name, path]] = Object.entries(measure) as [string, string][];
  if (path === '*') return rows.length;
  const values = rows.map((row) => field(row, path)).filter((value) => value !== null);
  if (name === 'count') return values.length;
  if (name === 'countDistinct') return distinct(values);
  if (name === 'approxCountDistinct') return between(distinct(values), distinct(values), 0.03);
  return values.length ? OF_SOME[name](values, at as number) : null;
}
