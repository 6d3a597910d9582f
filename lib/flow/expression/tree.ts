/** A parsed expression. It is plain JSON, and names nothing but the row's fields and built-in functions. */
export type Expression =
  | { type: 'literal'; value: null | boolean | number | string }
  /** An integer past 2^53. */
  | { type: 'integer'; digits: string }
  | { type: 'field'; name: string }
  | Call;

/** An operator or a function. */
export interface Call {
  type: 'call';
  name: string;
  args: Expression[];
  /** An argument is declared `string`, so text that spells a number stays text. */
  text?: boolean;
}

const PLAIN_PATH = /^[\p{L}_$][\p{L}\d_$]*(?:\.[\p{L}_$][\p{L}\d_$]*)*$/u;
const MAX_EXCERPT = 80;
const KEYWORDS = ['true', 'false', 'null'];

function printOperand(tree: Expression): string {
  const bare = tree.type !== 'call' || (tree.name !== 'in' && /^[a-z[]/.test(tree.name));
  return bare ? printExpression(tree) : `(${printExpression(tree)})`;
}

/** One spelling for each tree, whatever spaces and brackets it was written with. Fingerprints depend on it. */
export function printExpression(tree: Expression): string {
  if (tree.type === 'literal') return JSON.stringify(tree.value);
  if (tree.type === 'integer') return tree.digits;
  if (tree.type === 'field') {
    return PLAIN_PATH.test(tree.name) && !KEYWORDS.includes(tree.name) ? tree.name : `\`${tree.name}\``;
  }
  const { name, args } = tree;
  if (name === '[,]') return `[${args.map(printExpression).join(', ')}]`;
  if (name !== 'in' && /^[a-z]/.test(name)) return `${name}(${args.map(printExpression).join(', ')})`;
  const [first, second, third] = args.map(printOperand);
  if (name === '[]') return `${first}[${second}]`;
  if (name === '?:') return `${first} ? ${second} : ${third}`;
  return args.length === 1 ? `${name}${first}` : `${first} ${name} ${second}`;
}

/** The start of an expression, for a message. */
export function excerpt(tree: Expression): string {
  const text = printExpression(tree);
  return text.length > MAX_EXCERPT ? `${text.slice(0, MAX_EXCERPT).toWellFormed()}...` : text;
}
