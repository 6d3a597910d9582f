import { BadValueError } from '../../core/errors.ts';
import { parseNumber } from '../../core/numbers.ts';
import { BUILTINS, compileExpression } from '../expression/evaluate.ts';
import type { Builtin, Parameter, ValueType } from '../expression/operand.ts';
import { ExpressionError, parseExpression } from '../expression/parse.ts';
import { type Call, type Expression, excerpt } from '../expression/tree.ts';
import type { Report } from '../problems.ts';
import { closest, quoted } from '../suggest.ts';
import { checkZone } from './values.ts';

export interface TypedExpression {
  tree: Expression;
  type: ValueType;
}

export type Family = 'a number' | 'text' | 'true or false' | 'a list or object';

/** Values of different families are never equal. Computed text has none, since it may spell a number. */
export const FAMILIES: Partial<Record<ValueType, Family>> = {
  number: 'a number',
  decimal: 'a number',
  time: 'a number',
  string: 'text',
  boolean: 'true or false',
  object: 'a list or object',
};

const ACCEPTED: Partial<Record<Parameter, Family[]>> = {
  number: ['a number'],
  boolean: ['true or false'],
  text: ['text', 'a number', 'true or false'],
  time: ['a number', 'text'],
};

const NO_SUCH_FUNCTION = new Map([
  ['if', 'Write condition ? a : b.'],
  ['not', 'Write !(...).'],
  ['isnull', 'Write x == null.'],
  ['now', "An expression sees only the row, so that a retry gives the same answer. Use the event's time field."],
]);

const isText = (tree: Expression): tree is { type: 'literal'; value: string } =>
  tree.type === 'literal' && typeof tree.value === 'string';

function familyOf({ tree, type }: TypedExpression): Family | undefined {
  return isText(tree) && parseNumber(tree.value) === undefined ? 'text' : FAMILIES[type];
}

export function mayBeBoolean(type: ValueType): boolean {
  return type === 'boolean' || type === 'unknown';
}

function literalType(value: unknown): ValueType {
  if (value === null) return 'null';
  return typeof value === 'string' ? 'text' : typeof value === 'boolean' ? 'boolean' : 'number';
}

function commonType(args: TypedExpression[]): ValueType {
  const types = new Set(args.map(({ type }) => type));
  types.delete('null');
  if (types.has('string')) types.delete('text');
  if (types.size <= 1) return [...types].at(0) ?? 'null';
  return [...types].every((type) => FAMILIES[type] === 'a number') ? 'number' : 'unknown';
}

class Checker {
  constructor(
    private readonly typeOf: (field: string) => ValueType,
    private readonly report: Report,
  ) {}

  check(tree: Expression): TypedExpression & { items?: TypedExpression[] } {
    if (tree.type === 'literal') return { tree, type: literalType(tree.value) };
    if (tree.type === 'integer') return { tree, type: 'number' };
    if (tree.type === 'field') return { tree, type: this.typeOf(tree.name) };
    const before = this.report.problems.length;
    const args = tree.args.map((arg) => this.check(arg));
    const builtin = this.builtinFor(tree);
    if (!builtin) return { tree, type: 'unknown' };
    const call: Call = { ...tree, args: args.map((arg) => arg.tree) };
    const parameters = args.map((_, position) => builtin.params[Math.min(position, builtin.params.length - 1)]);
    for (const [position, arg] of args.entries()) this.checkArgument(call, parameters[position], arg);
    if (call.name === 'in' && (familyOf(args[1]) ?? 'a list or object') !== 'a list or object') {
      this.report.add(`${excerpt(args[1].tree)} is not a list`, 'Write x in ["a", "b"], or contains(text, part).');
    }
    if (builtin.compares) {
      const compared = call.name === 'in' ? [args[0], ...(args[1].items ?? [])] : args;
      this.checkComparable(compared);
      if (compared.some(({ type }) => type === 'string')) call.text = true;
    }
    if (this.report.problems.length === before) this.tryConstant(call);
    const returned = args.filter((_, position) => parameters[position] === 'any');
    const type = builtin.result === 'argument' ? commonType(returned) : builtin.result;
    return { tree: call, type, items: call.name === '[,]' ? args : undefined };
  }

  private builtinFor({ name, args }: Call): Builtin | undefined {
    const builtin = BUILTINS.get(name);
    if (!builtin) {
      const meant = closest(name, [...BUILTINS.keys(), 'duration']);
      const fix = meant ? `Did you mean ${quoted(meant)}?` : 'The functions are listed in docs/expressions.md.';
      return this.report.add(`there is no function ${quoted(name)}`, NO_SUCH_FUNCTION.get(name.toLowerCase()) ?? fix);
    }
    const { params, required = params.length, variadic } = builtin;
    if (args.length >= required && (variadic || args.length <= params.length)) return builtin;
    const count = variadic ? `${required} or more` : [...new Set([required, params.length])].join(' or ');
    return this.report.add(
      `${name} takes ${count} ${count === '1' ? 'argument' : 'arguments'}, not ${args.length}`,
      `Write ${name}(${params.join(', ').replaceAll('any', 'value')}).`,
    );
  }

  private checkArgument(call: Call, parameter: Parameter, arg: TypedExpression): void {
    const { tree } = arg;
    if (parameter === 'zone' || parameter === 'pattern') {
      if (!isText(tree)) this.report.add(`the ${parameter} of ${call.name} must be written out`, 'Put it in quotes.');
      else if (parameter === 'zone') checkZone(tree.value, this.report);
      return;
    }
    const accepted = ACCEPTED[parameter];
    const family = parameter === 'boolean' && arg.type === 'text' ? 'text' : familyOf(arg);
    if (!accepted || !family || accepted.includes(family)) return;
    let fix = parameter === 'boolean' ? 'Compare it with something.' : 'Use another field.';
    if (parameter === 'number' && family === 'text') {
      fix = `Use number(...) or time(...) to convert text${call.name === '+' ? ', or concat(...) to join it' : ''}.`;
    }
    this.report.add(`${excerpt(tree)} is ${family}, but ${excerpt(call)} needs ${accepted[0]} there`, fix);
  }

  private checkComparable([first, ...others]: TypedExpression[]): void {
    const family = familyOf(first);
    const other = family && others.find((each) => (familyOf(each) ?? family) !== family);
    if (!other) return;
    this.report.add(
      `${excerpt(first.tree)} is ${family} and ${excerpt(other.tree)} is ${familyOf(other)}, so they cannot be compared`,
      'Add or remove quotes, or convert one side with number(...), text(...) or time(...).',
    );
  }

  /** A call on literals alone that fails would reject every event. */
  private tryConstant(call: Call): void {
    if (!call.args.every((arg) => arg.type === 'literal')) return;
    try {
      compileExpression(call, () => () => null)(0);
    } catch (error) {
      if (!(error instanceof BadValueError)) throw error;
      this.report.add(error.message, 'Correct the value.');
    }
  }
}

/** Parses an expression and checks its names and types. `typeOf` reports fields that the row cannot have. */
export function checkExpression(source: string, typeOf: (field: string) => ValueType, report: Report): TypedExpression {
  try {
    const { tree, type } = new Checker(typeOf, report).check(parseExpression(source));
    return { tree, type };
  } catch (error) {
    if (!(error instanceof ExpressionError)) throw error;
    report.add(error.message, error.fix);
    return { tree: { type: 'literal', value: null }, type: 'unknown' };
  }
}
