import { BadValueError } from '../../core/errors.ts';
import { describeValue } from '../../core/json.ts';
import { LIMITS } from '../../core/limits.ts';
import { asNumeric, toDouble } from '../../core/numbers.ts';
import { isNumeric, type Numeric, type Value } from '../../core/values.ts';
import { type Call, excerpt } from './tree.ts';

/** Gives a value for row `i` of a batch. */
export type Evaluator = (i: number) => Value;

/** What is known of a value before any event is seen. `string` is declared text, which never counts as a number. */
export type ValueType = 'string' | 'text' | 'number' | 'decimal' | 'time' | 'boolean' | 'object' | 'null' | 'unknown';

/** `zone` and `pattern` must be written out in the expression. */
export type Parameter = 'number' | 'text' | 'boolean' | 'time' | 'zone' | 'pattern' | 'any';

/** An operator or a function. */
export interface Builtin {
  params: Parameter[];
  /** How many of `params` must be given, if not all. */
  required?: number;
  /** The last parameter may be repeated. */
  variadic?: boolean;
  /** `argument`: it gives back one of its `any` arguments. */
  result: ValueType | 'argument';
  /** Its arguments are compared with each other. */
  compares?: boolean;
  compile(args: Evaluator[], call: Call): Evaluator;
}

export type Present = Exclude<Value, null>;

export function refuse(call: Call, why: string): never {
  throw new BadValueError(`${excerpt(call)} ${why}`);
}

export function refuseArgument(call: Call, position: number, value: Value, wanted: string): never {
  throw new BadValueError(
    `${excerpt(call.args[position])} is ${describeValue(value)}, not ${wanted}, in ${excerpt(call)}`,
  );
}

export function numberAt(call: Call, position: number, value: Value): Numeric {
  return asNumeric(value) ?? refuseArgument(call, position, value, 'a number');
}

export function wholeNumberAt(call: Call, position: number, value: Value): number {
  const number = toDouble(numberAt(call, position, value));
  return Number.isSafeInteger(number) ? number : refuseArgument(call, position, value, 'a whole number');
}

/** Numbers and booleans read as they are written. */
export function textAt(call: Call, position: number, value: Value): string {
  if (typeof value === 'string') return value;
  return isNumeric(value) || typeof value === 'boolean' ? `${value}` : refuseArgument(call, position, value, 'text');
}

export function truthAt(call: Call, position: number, value: Value): boolean | null {
  return value === null || typeof value === 'boolean' ? value : refuseArgument(call, position, value, 'true or false');
}

/** Keeps results storable, and stops exact numbers from growing without bound. */
export function bounded(call: Call, result: Numeric): Numeric {
  if (typeof result === 'object') {
    const fits = result.c.length <= LIMITS.numberDigits && Math.abs(result.e) <= LIMITS.numberDigits;
    return fits ? result : refuse(call, `has over ${LIMITS.numberDigits} digits`);
  }
  if (!Number.isFinite(Number(result))) refuse(call, 'is not a finite number');
  // Minus zero would be a second spelling of one key.
  return result === 0 ? 0 : result;
}

/** Compiles a function that is null when any argument is. */
export function strict(apply: (call: Call, ...values: Present[]) => Value): Builtin['compile'] {
  return (args, call) => {
    const [first, second] = args;
    if (args.length === 1) {
      return (i) => {
        const value = first(i);
        return value === null ? null : apply(call, value);
      };
    }
    if (args.length === 2) {
      return (i) => {
        const a = first(i);
        const b = second(i);
        return a === null || b === null ? null : apply(call, a, b);
      };
    }
    return (i) => {
      const values = args.map((arg) => arg(i));
      return values.includes(null) ? null : apply(call, ...(values as Present[]));
    };
  };
}

/** The value of an argument that is written out in the expression. */
export function literalAt(call: Call, position: number): Value | undefined {
  const arg = call.args.at(position);
  return arg?.type === 'literal' ? arg.value : undefined;
}
