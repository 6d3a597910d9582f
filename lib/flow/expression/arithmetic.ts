import { LIMITS } from '../../core/limits.ts';
import {
  add,
  compareNumbers,
  divide,
  multiply,
  parseDecimal,
  remainder,
  simplest,
  subtract,
  toDecimal,
  toDouble,
} from '../../core/numbers.ts';
import { Decimal, type Numeric } from '../../core/values.ts';
import { type Builtin, bounded, numberAt, refuseArgument, strict, wholeNumberAt } from './operand.ts';
import type { Call } from './tree.ts';

type Exact = (a: Numeric, b: Numeric) => Numeric | null;

function binary(onDoubles: (a: number, b: number) => number, exactly: Exact): Builtin {
  return {
    params: ['number', 'number'],
    result: 'number',
    compile:
      ([left, right], call) =>
      (i) => {
        const a = left(i);
        const b = right(i);
        if (typeof a === 'number' && typeof b === 'number') {
          const quick = onDoubles(a, b);
          // Adding zero turns minus zero into zero.
          if (Math.abs(quick) <= Number.MAX_SAFE_INTEGER) return quick + 0;
        }
        if (a === null || b === null) return null;
        const result = exactly(numberAt(call, 0, a), numberAt(call, 1, b));
        return result === null ? null : bounded(call, result);
      },
  };
}

function unlessByZero(operation: Exact): Exact {
  return (a, b) => (compareNumbers(b, 0) === 0 ? null : operation(a, b));
}

function unary(operation: (value: Numeric) => Numeric): Builtin {
  return {
    params: ['number'],
    result: 'number',
    compile: strict((call, value) => bounded(call, operation(numberAt(call, 0, value)))),
  };
}

const floating = (operation: (value: number) => number): Builtin => unary((value) => operation(toDouble(value)));
const isNegative = (value: Numeric): boolean => compareNumbers(value, 0) < 0;
const negate = (value: Numeric): Numeric => subtract(0, value);

function toWhole(onDouble: (value: number) => number, awayFromZero: (negative: boolean) => boolean): Builtin {
  return unary((value) => {
    if (typeof value !== 'object') return typeof value === 'number' ? onDouble(value) : value;
    return value.round(0, awayFromZero(isNegative(value)) ? Decimal.roundUp : Decimal.roundDown);
  });
}

/** Rounds the digits as they are printed, so that 1.005 becomes 1.01. Halves go away from zero. */
function round(value: Numeric, places: number): Numeric {
  if (typeof value === 'number' && places === 0) return Math.sign(value) * Math.round(Math.abs(value));
  const limited = Math.max(-LIMITS.numberDigits, Math.min(places, LIMITS.numberDigits));
  const rounded = toDecimal(value).round(limited, Decimal.roundHalfUp);
  if (typeof value === 'object') return rounded;
  return typeof value === 'bigint' ? simplest(rounded) : toDouble(rounded);
}

/** Squares and multiplies, so that integers and decimals stay exact. */
function power(call: Call, base: Numeric, exponent: Numeric): Numeric {
  const times = toDouble(exponent);
  const exact = typeof base !== 'number' || Number.isSafeInteger(base);
  if (!exact || !Number.isSafeInteger(times) || times < 0) return toDouble(base) ** times;
  if (times === 0) return 1;
  const half = power(call, base, Math.floor(times / 2));
  return bounded(call, multiply(multiply(half, half), times % 2 ? base : 1));
}

const difference = binary((a, b) => a - b, subtract);
const negation = unary(negate);

export const ARITHMETIC = {
  '+': binary((a, b) => a + b, add),
  '-': {
    ...difference,
    required: 1,
    compile: (args, call) => (args.length === 1 ? negation : difference).compile(args, call),
  },
  '*': binary((a, b) => a * b, multiply),
  '/': binary((a, b) => a / b, unlessByZero(divide)),
  '%': binary((a, b) => a % b, unlessByZero(remainder)),
  abs: unary((value) => (isNegative(value) ? negate(value) : value)),
  sign: unary((value) => compareNumbers(value, 0)),
  floor: toWhole(Math.floor, (negative) => negative),
  ceil: toWhole(Math.ceil, (negative) => !negative),
  trunc: toWhole(Math.trunc, () => false),
  round: {
    params: ['number', 'number'],
    required: 1,
    result: 'number',
    compile: strict((call, value, places = 0) =>
      bounded(call, round(numberAt(call, 0, value), wholeNumberAt(call, 1, places))),
    ),
  },
  pow: {
    params: ['number', 'number'],
    result: 'number',
    compile: strict((call, base, exponent) =>
      bounded(call, power(call, numberAt(call, 0, base), numberAt(call, 1, exponent))),
    ),
  },
  sqrt: floating(Math.sqrt),
  exp: floating(Math.exp),
  ln: floating(Math.log),
  log10: floating(Math.log10),
  number: {
    params: ['any'],
    result: 'number',
    compile: strict((call, value) => {
      if (typeof value === 'boolean') return Number(value);
      const number = numberAt(call, 0, value);
      const plain = simplest(number);
      return bounded(call, typeof plain === 'object' ? toDouble(plain) : plain);
    }),
  },
  decimal: {
    params: ['any'],
    result: 'decimal',
    compile: strict((call, value) => {
      if (typeof value !== 'string') return toDecimal(numberAt(call, 0, value));
      return parseDecimal(value) ?? refuseArgument(call, 0, value, 'a number');
    }),
  },
} satisfies Record<string, Builtin>;
