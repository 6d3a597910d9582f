import jsep from 'jsep';
import { TidemarkError } from '../../core/errors.ts';
import { parseNumber } from '../../core/numbers.ts';
import { parseSpan } from '../duration.ts';
import { FLOW_LIMITS } from '../limits.ts';
import { quoted } from '../suggest.ts';
import type { Expression } from './tree.ts';

export class ExpressionError extends TidemarkError {
  override readonly name = 'ExpressionError';
  constructor(
    message: string,
    readonly fix?: string,
  ) {
    super(message);
  }
}

// `??` binds tighter than a comparison, so that `discount ?? 0 > 5` means what it seems to.
jsep.addBinaryOp('??', 8);
jsep.addBinaryOp('in', 7);
jsep.hooks.add('gobble-token', function quotedField(env) {
  if (this.char !== '`') return;
  const end = this.expr.indexOf('`', this.index + 1);
  if (end <= this.index + 1) this.throwError('Expected a field name between two `');
  const name = this.expr.slice(this.index + 1, end);
  this.index = end + 1;
  env.node = this.gobbleTokenProperty({ type: 'Identifier', name, inBackticks: true });
});

const OPERATORS = new Map([
  ...'|| && ?? == != < <= > >= in + - * / %'.split(' ').map((name) => [name, name] as const),
  ['===', '=='],
  ['!==', '!='],
  ['**', 'pow'],
]);
const ESCAPES: Record<string, string> = { n: '\n', r: '\r', t: '\t', '\\': '\\', '"': '"', "'": "'" };
/** As fields these would silently be null. */
const FOREIGN_WORDS = /^(?:NULL|Null|TRUE|True|FALSE|False|None|undefined|and|AND|or|OR|not|NOT)$/;
const TOO_DEEP = `is nested or chained over ${FLOW_LIMITS.expressionDepth} levels deep`;
const SPLIT_IT = 'Use `in [...]` for a long choice, or split it over two nodes.';

/** Habits from SQL and other languages, looked for outside quotes when an expression does not parse. */
const HABITS: [RegExp, string][] = [
  [/\bis\s+(not\s+)?null\b/i, 'Write x == null or x != null.'],
  [/\bnot\s+in\b/i, 'Write !(x in [...]).'],
  [/\bin\s*\(/i, 'Write the list in square brackets: x in ["a", "b"].'],
  [/\b(and|or|not)\b/i, 'Write && for and, || for or, and ! for not.'],
  [/<>/, 'Write != for "is not".'],
  [/(^|[^=!<>])=(?!=)/, 'Write == to compare.'],
  [/\blike\b/i, 'Write like(field, "a%").'],
  [/(^|[^\w.])\d+(ms|s|m|h|d|w)\b/, 'Write a length of time as duration("5m").'],
];

/** Likely causes when there is no such habit. */
const SLIPS: [RegExp, string][] = [
  [
    /[([][^)\]]*$/,
    "Close the bracket. Inside { }, YAML ends an expression at a comma unless it is in 'single quotes'.",
  ],
  [/\w \w/, 'Put text in "quotes", and a field name with spaces or signs in `backticks`.'],
];

const SEARCHED_FOR_HABITS = 2000;

const call = (name: string, ...args: Expression[]): Expression => ({ type: 'call', name, args });

function literal({ value, raw }: jsep.Literal): Expression {
  if (typeof value === 'number') {
    const exact = parseNumber(raw);
    if (exact === undefined) throw new ExpressionError(`the number ${quoted(raw)} is too large`);
    return typeof exact === 'bigint' ? { type: 'integer', digits: `${exact}` } : { type: 'literal', value };
  }
  if (typeof value !== 'string') return { type: 'literal', value: value as boolean | null };
  // jsep would silently drop the backslash of an escape that it does not know.
  const text = raw.slice(1, -1).replace(/\\(u[\da-fA-F]{4}|.)/gs, (written, code: string) => {
    if (code.length > 1) return String.fromCharCode(Number.parseInt(code.slice(1), 16));
    if (code in ESCAPES) return ESCAPES[code];
    throw new ExpressionError(`${written} is not an escape`, 'Write \\\\ for a backslash.');
  });
  return { type: 'literal', value: text };
}

/** jsep takes every character beyond ASCII for a letter, which would make a field of “text” in curly quotes. */
function bareName(name: string): string {
  const [odd] = /[^\p{L}\p{M}\p{N}_$]/u.exec(name) ?? [];
  if (!odd) return name;
  const code = odd.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0');
  throw new ExpressionError(
    `${quoted(name)} holds the character U+${code}`,
    'Use plain quotes, spaces and signs, or put a field of this name in `backticks`.',
  );
}

function fieldName({ name, inBackticks }: jsep.Identifier): string {
  if (inBackticks) return name;
  if (!FOREIGN_WORDS.test(name)) return bareName(name);
  throw new ExpressionError(
    `${quoted(name)} is not a word of expressions`,
    'Write null, true, false, &&, || or !, or put a field of this name in `backticks`.',
  );
}

function field(name: string): Expression {
  if (name.length <= FLOW_LIMITS.fieldNameLength) return { type: 'field', name };
  throw new ExpressionError(
    `the field ${quoted(name)} has over ${FLOW_LIMITS.fieldNameLength} characters`,
    'Shorten it.',
  );
}

function durationLiteral([arg, ...others]: Expression[]): Expression {
  const span = arg?.type === 'literal' && !others.length ? parseSpan(`${arg.value}`) : undefined;
  if (span && 'ms' in span) return { type: 'literal', value: span.ms };
  throw new ExpressionError(
    'duration takes a length in quotes, in ms, s, m, h, d or w',
    'For example: duration("5m").',
  );
}

function unary(operator: string, arg: Expression): Expression {
  if (operator === '-' && arg.type === 'literal' && typeof arg.value === 'number') {
    return { type: 'literal', value: 0 - arg.value };
  }
  if (operator === '~') throw new ExpressionError('there is no operator ~', 'Write ! for not.');
  return call(operator === '+' ? 'number' : operator, arg);
}

function convert(parsed: jsep.Expression | null, depth: number): Expression {
  if (depth > FLOW_LIMITS.expressionDepth) throw new ExpressionError(TOO_DEEP, SPLIT_IT);
  const inner = (child: jsep.Expression | null): Expression => convert(child, depth + 1);
  const node = parsed as jsep.CoreExpression | null;
  switch (node?.type) {
    case 'Literal':
      return literal(node);
    case 'Identifier':
      return field(fieldName(node));
    case 'ThisExpression':
      return field('this');
    case 'MemberExpression': {
      const object = inner(node.object);
      if (node.computed) return call('[]', object, inner(node.property));
      const name = bareName(`${node.property.name}`);
      if (object.type === 'field') return field(`${object.name}.${name}`);
      return call('[]', object, { type: 'literal', value: name });
    }
    case 'ArrayExpression':
      return { type: 'call', name: '[,]', args: node.elements.map(inner) };
    case 'UnaryExpression':
      return unary(node.operator, inner(node.argument));
    case 'BinaryExpression': {
      const name = OPERATORS.get(node.operator);
      if (name) return call(name, inner(node.left), inner(node.right));
      throw new ExpressionError(
        `there is no operator ${node.operator}`,
        'Write && for and, || for or, ** for a power.',
      );
    }
    case 'ConditionalExpression':
      return call('?:', inner(node.test), inner(node.consequent), inner(node.alternate));
    case 'CallExpression': {
      const name = node.callee.type === 'Identifier' ? `${node.callee.name}` : '';
      if (!/^[A-Za-z]/.test(name)) {
        throw new ExpressionError('only a function can be called', 'Write lower(name), not name.toLowerCase().');
      }
      const args = node.arguments.map(inner);
      return name === 'duration' ? durationLiteral(args) : { type: 'call', name, args };
    }
    default:
      throw new ExpressionError('is not one whole expression');
  }
}

/** Throws an ExpressionError. Names and types are checked afterwards. */
export function parseExpression(source: string): Expression {
  try {
    return convert(jsep(source), 0);
  } catch (error) {
    if (error instanceof RangeError) throw new ExpressionError(TOO_DEEP, SPLIT_IT);
    if (error instanceof ExpressionError && error.fix) throw error;
    const unquoted = source.slice(0, SEARCHED_FOR_HABITS).replace(/"[^"]*"|'[^']*'|`[^`]*`/g, '""');
    // The parser stops at the first fault, so the advice is for the habit that comes first.
    const habits = HABITS.toSorted(([a], [b]) => unquoted.search(a) - unquoted.search(b));
    const fix =
      [...habits, ...SLIPS].find(([habit]) => habit.test(unquoted))?.[1] ?? 'Check its brackets, quotes and operators.';
    if (error instanceof ExpressionError) throw new ExpressionError(error.message, fix);
    const { description, index } = error as { description: string; index: number };
    throw new ExpressionError(`cannot be read at character ${index + 1}: ${description.slice(0, 80).trim()}`, fix);
  }
}
