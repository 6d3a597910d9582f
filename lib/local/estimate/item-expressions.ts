import type { AttributeValue } from '@aws-sdk/client-dynamodb';
import type { Item } from '../../aws/items.ts';

/** As much of DynamoDB's expression language as the functions use. Anything else throws. */
export interface Placeholders {
  ExpressionAttributeNames?: Record<string, string>;
  ExpressionAttributeValues?: Item;
}

const EXISTENCE = /^attribute_(not_)?exists\((\S+)\)$/;
const COMPARISON = /^(\S+) (=|<=|>) (:\w+)$/;

const scalar = ({ S, N, BOOL }: AttributeValue) => (N === undefined ? (S ?? Number(BOOL)) : Number(N));

function termHolds(term: string, item: Item, placeholders: Placeholders): boolean {
  const read = (name: string) => item[placeholders.ExpressionAttributeNames?.[name] ?? name];
  const existence = EXISTENCE.exec(term);
  if (existence) return !read(existence[2]) === Boolean(existence[1]);
  const [, name, operator, placeholder] = COMPARISON.exec(term) ?? [];
  const value = placeholders.ExpressionAttributeValues?.[placeholder];
  if (!value) throw new RangeError(`Cannot simulate the condition "${term}"`);
  if (!read(name)) return false;
  const [a, b] = [scalar(read(name)), scalar(value)];
  return operator === '=' ? a === b : a > b === (operator === '>');
}

export function holds(condition: string | undefined, item: Item, placeholders: Placeholders): boolean {
  const allHold = (terms: string) => terms.split(' AND ').every((term) => termHolds(term, item, placeholders));
  return condition?.split(' OR ').some(allHold) ?? true;
}

export function updated(change: string, item: Item, { ExpressionAttributeValues: values }: Placeholders): Item {
  const result = { ...item };
  for (const clause of change.replace(/^(SET|REMOVE) /, '').split(', ')) {
    const [, name, placeholder] = /^(\w+)(?: = (:\w+))?$/.exec(clause) ?? [];
    if (!name) throw new RangeError(`Cannot simulate the update "${change}"`);
    if (values?.[placeholder]) result[name] = values[placeholder];
    else delete result[name];
  }
  return result;
}
