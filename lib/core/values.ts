import Big from 'big.js';
import { BadValueError } from './errors.ts';
import { LIMITS } from './limits.ts';

/** An exact decimal number. */
export const Decimal = Big;
export type Decimal = Big;

/** A `bigint` is an integer past 2^53; smaller ones are always `number`. */
export type Numeric = number | bigint | Decimal;
export type Value = null | boolean | string | Numeric | Value[] | Row;
export interface Row {
  [field: string]: Value;
}

export function isNumeric(value: unknown): value is Numeric {
  return typeof value === 'number' || typeof value === 'bigint' || value instanceof Decimal;
}

export function isRow(value: unknown): value is Row {
  return typeof value === 'object' && value !== null && !Array.isArray(value) && !(value instanceof Decimal);
}

/** Plain assignment would treat a field named `__proto__` as the prototype. */
export function putField(row: Row, name: string, value: Value): void {
  if (name !== '__proto__') row[name] = value;
  else Object.defineProperty(row, name, { value, enumerable: true, writable: true, configurable: true });
}

/** The names that lead to a field in this row. A literal name with a dot wins over the path. */
export function routeTo(row: Row, path: string): string[] | undefined {
  if (Object.hasOwn(row, path)) return [path];
  const dot = path.indexOf('.');
  const head = path.slice(0, dot);
  if (dot < 0 || !Object.hasOwn(row, head)) return undefined;
  const inner = row[head];
  const rest = isRow(inner) ? routeTo(inner, path.slice(dot + 1)) : undefined;
  return rest && [head, ...rest];
}

/** Reads a name or dotted path. Undefined means missing. */
export function getField(row: Row, path: string): Value | undefined {
  if (Object.hasOwn(row, path)) return row[path];
  return routeTo(row, path)?.reduce<Value>((inner, name) => (inner as Row)[name], row);
}

/** A copy of the row with an existing field replaced, or removed if `value` is undefined. */
export function replaceField(row: Row, path: string, value: Value | undefined): Row {
  const replace = (outer: Row, [name, ...rest]: string[]): Row => {
    if (rest.length) return { ...outer, [name]: replace(outer[name] as Row, rest) };
    if (value !== undefined) return { ...outer, [name]: value };
    const { [name]: _removed, ...kept } = outer;
    return kept;
  };
  const route = routeTo(row, path);
  return route ? replace(row, route) : row;
}

export function integer(value: bigint): number | bigint {
  const rounded = Number(value);
  return Number.isSafeInteger(rounded) ? rounded : value;
}

/** Copies data from user code, refusing what could not be stored and read back the same. */
export function toValue(data: unknown, depth = 0): Value {
  if (depth > LIMITS.nesting) throw new BadValueError(`data is circular or over ${LIMITS.nesting} levels deep`);
  if (data === null || data === undefined) return null;
  if (typeof data === 'string' || typeof data === 'boolean' || data instanceof Decimal) return data;
  if (typeof data === 'bigint') return integer(data);
  if (typeof data === 'number') {
    if (Number.isFinite(data)) return data;
    throw new BadValueError(`${data} is not a finite number`);
  }
  if (Array.isArray(data)) return Array.from(data, (item) => toValue(item, depth + 1));
  const prototype = Object.getPrototypeOf(data);
  if (prototype !== null && prototype !== Object.prototype) {
    throw new BadValueError(`a ${data.constructor.name} is not plain data; use objects, arrays, text and numbers`);
  }
  const row: Row = {};
  for (const [name, field] of Object.entries(data)) {
    if (field !== undefined) putField(row, name, toValue(field, depth + 1));
  }
  return row;
}
