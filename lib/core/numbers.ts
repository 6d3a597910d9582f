import { LIMITS } from './limits.ts';
import { Decimal, integer, isNumeric, type Numeric, type Value } from './values.ts';

const NUMBER = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?$/;
const INTEGER = /^[+-]?\d+$/;

/** The number that the text spells, if any. Integers stay exact. */
export function parseNumber(text: string): number | bigint | undefined {
  const trimmed = text.trim();
  if (!NUMBER.test(trimmed)) return undefined;
  const rounded = Number(trimmed);
  if (!Number.isFinite(rounded)) return undefined;
  return Math.abs(rounded) > Number.MAX_SAFE_INTEGER && INTEGER.test(trimmed) ? BigInt(trimmed) : rounded;
}

export function parseDecimal(text: string): Decimal | undefined {
  const trimmed = text.trim();
  if (trimmed.length > LIMITS.numberDigits || !NUMBER.test(trimmed)) return undefined;
  const decimal = new Decimal(trimmed.startsWith('+') ? trimmed.slice(1) : trimmed);
  return Math.abs(decimal.e) > LIMITS.numberDigits ? undefined : decimal;
}

/** The value as a number, if it is one or is text that spells one. */
export function asNumeric(value: Value): Numeric | undefined {
  if (typeof value === 'string') return parseNumber(value);
  return isNumeric(value) ? value : undefined;
}

export function toDecimal(value: Numeric): Decimal {
  return value instanceof Decimal ? value : new Decimal(String(value));
}

export function toDouble(value: Numeric): number {
  return typeof value === 'number' ? value : Number(value.toString());
}

/** Such a double, as 1e16 is, has the same JSON as an exact integer. */
export function printsAsLargeInteger(value: number): boolean {
  return Math.abs(value) > Number.MAX_SAFE_INTEGER && Math.abs(value) < 1e21;
}

/** The plainest type that keeps every digit, so that equal numbers are equal keys. */
export function simplest(value: Numeric): Numeric {
  if (typeof value === 'number') return printsAsLargeInteger(value) ? BigInt(`${value}`) : value;
  if (typeof value === 'bigint') return integer(value);
  if (value.round(0).eq(value)) return integer(BigInt(value.toFixed()));
  const rounded = toDouble(value);
  return Number.isFinite(rounded) && value.eq(rounded) ? rounded : value;
}

function isExactInteger(value: Numeric): value is number | bigint {
  return typeof value === 'bigint' || Number.isSafeInteger(value);
}

/** Decimals stay decimal, integers stay exact, and anything else is floating point. */
function arithmetic(
  onDoubles: (a: number, b: number) => number,
  onIntegers: (a: bigint, b: bigint) => bigint,
  onDecimals: (a: Decimal, b: Decimal) => Decimal,
): (a: Numeric, b: Numeric) => Numeric {
  return (a, b) => {
    if (typeof a === 'object' || typeof b === 'object') return onDecimals(toDecimal(a), toDecimal(b));
    const rounded = onDoubles(Number(a), Number(b));
    const fits = typeof a === 'number' && typeof b === 'number' && Math.abs(rounded) <= Number.MAX_SAFE_INTEGER;
    return !fits && isExactInteger(a) && isExactInteger(b) ? integer(onIntegers(BigInt(a), BigInt(b))) : rounded;
  };
}

export const add = arithmetic(
  (a, b) => a + b,
  (a, b) => a + b,
  (a, b) => a.plus(b),
);
export const subtract = arithmetic(
  (a, b) => a - b,
  (a, b) => a - b,
  (a, b) => a.minus(b),
);
export const multiply = arithmetic(
  (a, b) => a * b,
  (a, b) => a * b,
  (a, b) => a.times(b),
);
/** The divisor must not be zero. */
export const remainder = arithmetic(
  (a, b) => a % b,
  (a, b) => a % b,
  (a, b) => a.mod(b),
);

/** The divisor must not be zero. A decimal quotient has 20 places. */
export function divide(a: Numeric, b: Numeric): Numeric {
  if (typeof a === 'object' || typeof b === 'object') return toDecimal(a).div(toDecimal(b));
  if (typeof a === 'bigint' && isExactInteger(b) && a % BigInt(b) === 0n) return integer(a / BigInt(b));
  return Number(a) / Number(b);
}

export function compareNumbers(a: Numeric, b: Numeric): number {
  if (typeof a === 'object' || typeof b === 'object') return toDecimal(a).cmp(toDecimal(b));
  return a < b ? -1 : a > b ? 1 : 0;
}
