import { getField, isRow } from '../../core/values.ts';
import { equal } from './comparison.ts';
import { type Builtin, refuseArgument, strict, textAt, truthAt, wholeNumberAt } from './operand.ts';

/** Three-valued, as in SQL. The right side is not evaluated once the left has decided. */
function connective(decisive: boolean): Builtin {
  return {
    params: ['boolean', 'boolean'],
    result: 'boolean',
    compile:
      ([left, right], call) =>
      (i) => {
        const a = truthAt(call, 0, left(i));
        if (a === decisive) return decisive;
        const b = truthAt(call, 1, right(i));
        return b === decisive || a !== null ? b : null;
      },
  };
}

const coalesce: Builtin = {
  params: ['any', 'any'],
  variadic: true,
  result: 'argument',
  compile: (args) => (i) => {
    for (const arg of args) {
      const value = arg(i);
      if (value !== null) return value;
    }
    return null;
  },
};

const SPELLED_TRUTH = new Map([
  ['true', true],
  ['1', true],
  ['false', false],
  ['0', false],
]);

export const LOGIC = {
  '&&': connective(false),
  '||': connective(true),
  '!': { params: ['boolean'], result: 'boolean', compile: strict((call, value) => !truthAt(call, 0, value)) },
  '?:': {
    params: ['boolean', 'any', 'any'],
    result: 'argument',
    compile:
      ([test, whenTrue, otherwise], call) =>
      (i) =>
        truthAt(call, 0, test(i)) ? whenTrue(i) : otherwise(i),
  },
  '??': coalesce,
  coalesce,
  nullIf: {
    params: ['any', 'any'],
    result: 'argument',
    compares: true,
    compile:
      ([left, right], call) =>
      (i) => {
        const value = left(i);
        return equal(call, value, right(i)) ? null : value;
      },
  },
  boolean: {
    params: ['any'],
    result: 'boolean',
    compile: strict(
      (call, value) =>
        SPELLED_TRUTH.get(textAt(call, 0, value).trim().toLowerCase()) ??
        refuseArgument(call, 0, value, 'true, false, 1 or 0'),
    ),
  },
  '[,]': {
    params: ['any'],
    required: 0,
    variadic: true,
    result: 'object',
    compile: (items) => (i) => items.map((item) => item(i)),
  },
  '[]': {
    params: ['any', 'any'],
    result: 'unknown',
    compile: strict((call, container, key) => {
      if (Array.isArray(container)) return container.at(wholeNumberAt(call, 1, key)) ?? null;
      return isRow(container) ? (getField(container, textAt(call, 1, key)) ?? null) : null;
    }),
  },
} satisfies Record<string, Builtin>;
