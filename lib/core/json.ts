import { parseNumber, simplest } from './numbers.ts';
import { Decimal, isRow, putField, type Row, type Value } from './values.ts';

/** Spelled out, since V8 then skips ahead instead of counting from each digit. */
const MAY_HOLD_LONG_INTEGER = new RegExp('\\d'.repeat(16));
const ESCAPE_QUOTE_OR_LONG_NUMBER = /\\.|"|-?\d[\d.eE+-]{15,}/g;

/** `JSON.parse`, except that integers past 2^53 become `bigint`. */
export function parseJson(text: string): Value {
  const rounded: Value = JSON.parse(text);
  if (!MAY_HOLD_LONG_INTEGER.test(text)) return rounded;
  let inString = false;
  const quoted = text.replace(ESCAPE_QUOTE_OR_LONG_NUMBER, (token) => {
    if (token === '"') inString = !inString;
    return !inString && token.length > 2 && typeof parseNumber(token) === 'bigint' ? `"${token}"` : token;
  });
  return quoted.length === text.length ? rounded : restoreIntegers(rounded, JSON.parse(quoted));
}

function restoreIntegers(rounded: Value, quoted: Value): Value {
  if (typeof rounded === 'number' && typeof quoted === 'string') return BigInt(quoted);
  if (Array.isArray(rounded)) return rounded.map((item, i) => restoreIntegers(item, (quoted as Value[])[i]));
  if (isRow(rounded)) {
    for (const name of Object.keys(rounded)) {
      putField(rounded, name, restoreIntegers(rounded[name], (quoted as Row)[name]));
    }
  }
  return rounded;
}

function write(value: Value, canonical: boolean): string {
  if (typeof value === 'string') return JSON.stringify(value);
  if (typeof value === 'number') return Number.isFinite(value) ? `${value}` : 'null';
  if (typeof value !== 'object' || value === null) return `${value}`;
  if (value instanceof Decimal) return (canonical ? simplest(value) : value).toString();
  if (Array.isArray(value)) return `[${value.map((item) => write(item, canonical)).join(',')}]`;
  let text = '';
  for (const name of canonical ? Object.keys(value).sort() : Object.keys(value)) {
    text += `${text && ','}${JSON.stringify(name)}:${write(value[name], canonical)}`;
  }
  return `{${text}}`;
}

function holdsExactNumber(value: Value): boolean {
  if (typeof value !== 'object' || value === null) return typeof value === 'bigint';
  if (value instanceof Decimal) return true;
  for (const name in value) if (holdsExactNumber((value as Row)[name])) return true;
  return false;
}

/** JSON with every digit of large integers and decimals. */
export function toJson(value: Value): string {
  return holdsExactNumber(value) ? write(value, false) : JSON.stringify(value);
}

/** JSON that is the same exactly when the values are the same key. */
export function keyText(value: Value): string {
  return write(value, true);
}

/** A short quotation of a value, for a message. */
export function describeValue(value: Value): string {
  const text = toJson(value);
  return text.length > 60 ? `${text.slice(0, 57).toWellFormed()}...` : text;
}
