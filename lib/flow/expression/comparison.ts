import { describeValue, keyText } from '../../core/json.ts';
import { asNumeric, compareNumbers, parseNumber } from '../../core/numbers.ts';
import { compareText } from '../../core/order.ts';
import { isNumeric, type Value } from '../../core/values.ts';
import { type Builtin, type Evaluator, literalAt, type Present, refuse, refuseArgument, strict } from './operand.ts';
import type { Call } from './tree.ts';

export function equal(call: Call, a: Value, b: Value): boolean {
  if (typeof a === typeof b && typeof a !== 'object') return a === b;
  if (!isNumeric(a) && !isNumeric(b)) return typeof a === typeof b && keyText(a) === keyText(b);
  if (call.text && (typeof a === 'string' || typeof b === 'string')) return false;
  const x = asNumeric(a);
  const y = asNumeric(b);
  return x !== undefined && y !== undefined && compareNumbers(x, y) === 0;
}

function compare(call: Call, a: Present, b: Present): number {
  if (typeof a === 'string' && typeof b === 'string') {
    const y = call.text ? undefined : parseNumber(b);
    const x = y === undefined ? undefined : parseNumber(a);
    return x === undefined || y === undefined ? compareText(a, b) : compareNumbers(x, y);
  }
  if (typeof a === 'boolean' && typeof b === 'boolean') return Number(a) - Number(b);
  const x = asNumeric(a);
  const y = asNumeric(b);
  if (x !== undefined && y !== undefined && !call.text) return compareNumbers(x, y);
  return refuse(call, `cannot compare ${describeValue(a)} with ${describeValue(b)}`);
}

const COMPARISON = { params: ['any', 'any'], result: 'boolean', compares: true } satisfies Partial<Builtin>;

function equality(wanted: boolean): Builtin {
  return {
    ...COMPARISON,
    compile([left, right], call) {
      if (literalAt(call, 1) === null) return (i) => (left(i) === null) === wanted;
      if (literalAt(call, 0) === null) return (i) => (right(i) === null) === wanted;
      return (i) => {
        const a = left(i);
        const b = right(i);
        if (a === null || b === null) return null;
        return (a === b || equal(call, a, b)) === wanted;
      };
    },
  };
}

function ordering(below: boolean, same: boolean, above: boolean): Builtin {
  return {
    ...COMPARISON,
    compile:
      ([left, right], call) =>
      (i) => {
        const a = left(i);
        const b = right(i);
        if (typeof a === 'number' && typeof b === 'number') return a < b ? below : a > b ? above : same;
        if (a === null || b === null) return null;
        const order = compare(call, a, b);
        return order < 0 ? below : order > 0 ? above : same;
      },
  };
}

/** A list that is written out is searched in one step for the values that events mostly hold. */
function amongLiterals(read: Evaluator, items: Value[], call: Call): Evaluator {
  const exact = new Set(items);
  const allText = items.every((item) => item === null || typeof item === 'string');
  const allNumbers = items.every((item) => item === null || typeof item === 'number');
  return (i) => {
    const value = read(i);
    if (exact.has(value)) return true;
    if (value === null) return null;
    if (typeof value === 'string' ? allText : typeof value === 'number' && allNumbers) return false;
    return items.some((item) => equal(call, value, item));
  };
}

const among: Builtin = {
  ...COMPARISON,
  compile([left, right], call) {
    const list = call.args[1];
    if (list.type === 'call' && list.name === '[,]' && list.args.every((item) => item.type === 'literal')) {
      return amongLiterals(left, right(0) as Value[], call);
    }
    return strict((_, value, items) =>
      Array.isArray(items) ? items.some((item) => equal(call, value, item)) : refuseArgument(call, 1, items, 'a list'),
    )([left, right], call);
  },
};

/** Skips nulls, as the aggregates of the same names do. */
function extreme(direction: number): Builtin {
  return {
    params: ['any', 'any'],
    variadic: true,
    result: 'argument',
    compares: true,
    compile: (args, call) => (i) => {
      let best: Value = null;
      for (const arg of args) {
        const value = arg(i);
        if (value !== null && (best === null || compare(call, value, best) * direction > 0)) best = value;
      }
      return call.text ? best : (asNumeric(best) ?? best);
    },
  };
}

export const COMPARISONS = {
  '==': equality(true),
  '!=': equality(false),
  '<': ordering(true, false, false),
  '<=': ordering(true, true, false),
  '>': ordering(false, false, true),
  '>=': ordering(false, true, true),
  in: among,
  min: extreme(-1),
  max: extreme(1),
} satisfies Record<string, Builtin>;
