import { ARITHMETIC } from './arithmetic.ts';
import { CALENDAR } from './calendar.ts';
import { COMPARISONS } from './comparison.ts';
import { LOGIC } from './logic.ts';
import type { Builtin, Evaluator } from './operand.ts';
import { TEXT } from './text.ts';
import type { Expression } from './tree.ts';

/** Everything that an expression can call, by name or operator. */
export const BUILTINS: ReadonlyMap<string, Builtin> = new Map(
  Object.entries({ ...LOGIC, ...COMPARISONS, ...ARITHMETIC, ...TEXT, ...CALENDAR }),
);

/** `bind` gives a reader for a field, which is null where the field is missing. A bad row throws a BadValueError. */
export function compileExpression(tree: Expression, bind: (field: string) => Evaluator): Evaluator {
  if (tree.type === 'field') return bind(tree.name);
  if (tree.type !== 'call') {
    const value = tree.type === 'integer' ? BigInt(tree.digits) : tree.value;
    return () => value;
  }
  const builtin = BUILTINS.get(tree.name);
  if (!builtin) throw new RangeError(`Expressions have no function "${tree.name}"`);
  return builtin.compile(
    tree.args.map((arg) => compileExpression(arg, bind)),
    tree,
  );
}
