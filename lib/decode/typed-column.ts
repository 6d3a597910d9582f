import { BadValueError } from '../core/errors.ts';
import { describeValue, toJson } from '../core/json.ts';
import { asNumeric, parseDecimal } from '../core/numbers.ts';
import { isNumeric, type Numeric, type Value } from '../core/values.ts';
import type { FieldType } from '../flow/plan.ts';
import type { Column } from './column.ts';
import { NUMBER, TEXT } from './kinds.ts';
import type { TimeParser } from './time-parser.ts';

/** Reads a value that is neither missing nor null. */
export type Conversion = (column: Column, i: number) => Value;

const BOOLEANS = new Map([
  ['true', true],
  ['false', false],
  ['1', true],
  ['0', false],
]);

function refuse(value: Value, expected: string): never {
  throw new BadValueError(`${describeValue(value)} is not ${expected}`);
}

export function readNumber(column: Column, i: number): Numeric {
  const value = column.get(i);
  return asNumeric(value) ?? refuse(value, 'a number');
}

export function readTime(parser: TimeParser, column: Column, i: number): number {
  const kind = column.kinds[i];
  if (kind === NUMBER) return parser.fromNumber(column.numbers[i]);
  if (kind === TEXT) return parser.fromBytes(column.bytes, column.starts[i], column.ends[i]);
  return parser.fromValue(column.get(i));
}

/** A scanned number keeps its own digits, which a double would round. */
function spelling(column: Column, i: number): string {
  if (column.kinds[i] === NUMBER) return column.bytes.toString('latin1', column.starts[i], column.ends[i]);
  const value = column.get(i);
  if (typeof value === 'string') return value;
  return typeof value === 'boolean' || isNumeric(value) ? toJson(value) : refuse(value, 'text or a number');
}

/** How a scanned column becomes a declared type, and the kind of value that needs no change. */
export function conversionTo(type: FieldType, times: TimeParser): { convert: Conversion; keeps?: number } {
  switch (type) {
    case 'string':
      return { convert: spelling, keeps: TEXT };
    case 'number':
      return { convert: readNumber, keeps: NUMBER };
    case 'time':
      return { convert: (column, i) => readTime(times, column, i) };
    case 'decimal':
      return { convert: (column, i) => parseDecimal(spelling(column, i)) ?? refuse(column.get(i), 'a decimal') };
    case 'boolean':
      return {
        convert: (column, i) =>
          BOOLEANS.get(spelling(column, i).trim().toLowerCase()) ?? refuse(column.get(i), 'true or false'),
      };
  }
}
