import type { AttributeValue } from '@aws-sdk/client-dynamodb';
import { BadValueError } from '../core/errors.ts';
import { describeValue } from '../core/json.ts';
import { simplest, toDecimal } from '../core/numbers.ts';
import { Decimal, isNumeric, type Numeric, putField, type Row, type Value } from '../core/values.ts';
import type { Item } from './items.ts';

export const MAX_ITEM_BYTES = 400 * 1024;
const MAX_NAME_BYTES = 65_535;
const MAX_DEPTH = 32;
const MAX_DIGITS = 38;
const EXPONENTS = { least: -130, most: 125 };

/** Throws a BadValueError for a value that DynamoDB cannot hold exactly. */
export function toAttribute(value: Value, depth = 1): AttributeValue {
  if (depth > MAX_DEPTH) throw new BadValueError(`it is nested deeper than DynamoDB's ${MAX_DEPTH} levels`);
  if (typeof value === 'string') return { S: wellFormed(value) };
  if (typeof value === 'boolean') return { BOOL: value };
  if (value === null || (typeof value === 'number' && !Number.isFinite(value))) return { NULL: true };
  if (isNumeric(value)) return { N: numberText(value) };
  if (Array.isArray(value)) return { L: value.map((item) => toAttribute(item, depth + 1)) };
  const fields = Object.keys(value).map((name) => [fieldName(name), toAttribute(value[name], depth + 1)]);
  return { M: Object.fromEntries(fields) };
}

function wellFormed(text: string): string {
  if (text.isWellFormed()) return text;
  throw new BadValueError('it has text with half of a surrogate pair, which DynamoDB cannot store');
}

function fieldName(name: string): string {
  if (name && Buffer.byteLength(name) <= MAX_NAME_BYTES) return wellFormed(name);
  throw new BadValueError(`it has a field name that is ${name ? 'over 64 KB' : 'empty'}, which DynamoDB cannot store`);
}

function numberText(value: Numeric): string {
  if (typeof value === 'number' && Math.abs(value) < 1e125 && Math.abs(value) > 1e-129) return `${value}`;
  const decimal = toDecimal(value);
  if (decimal.c.length <= MAX_DIGITS && decimal.e >= EXPONENTS.least && decimal.e <= EXPONENTS.most) {
    return decimal.toString();
  }
  throw new BadValueError(
    `the number ${describeValue(value)} is beyond DynamoDB's ${MAX_DIGITS} digits and range of 1e-130 to 1e126`,
  );
}

/** A number comes back as the plainest type that keeps every digit. */
export function fromAttribute(attribute: AttributeValue): Value {
  if (attribute.S !== undefined) return attribute.S;
  if (attribute.N !== undefined) {
    const short = attribute.N.length <= 15 && !/e/i.test(attribute.N);
    return short ? Number(attribute.N) : simplest(new Decimal(attribute.N));
  }
  if (attribute.L) return attribute.L.map(fromAttribute);
  if (!attribute.M) return attribute.BOOL ?? null;
  const row: Row = {};
  for (const [name, field] of Object.entries(attribute.M)) putField(row, name, fromAttribute(field));
  return row;
}

/** The size that DynamoDB counts toward its limit and its bill, rounded up for numbers. */
export function itemBytes(item: Item): number {
  let bytes = 0;
  for (const name of Object.keys(item)) bytes += Buffer.byteLength(name) + attributeBytes(item[name]);
  return bytes;
}

function attributeBytes({ S, N, B, L, M }: AttributeValue): number {
  if (S !== undefined) return Buffer.byteLength(S);
  if (N !== undefined) return Math.min(21, Math.ceil(N.length / 2) + 2);
  if (B) return B.length;
  if (L) return L.reduce((bytes, item) => bytes + 1 + attributeBytes(item), 3);
  return M ? 3 + Object.keys(M).length + itemBytes(M) : 1;
}
