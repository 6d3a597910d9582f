import { toJson } from '../../core/json.ts';
import { LIMITS } from '../../core/limits.ts';
import { isNumeric } from '../../core/values.ts';
import { type Builtin, refuse, strict, textAt, wholeNumberAt } from './operand.ts';
import type { Call } from './tree.ts';

const SURROGATE = /[\ud800-\udfff]/;
const MAX_PADDED = 1000;

function checkLength(call: Call, length: number): void {
  if (length > LIMITS.eventBytes) refuse(call, `is longer than ${LIMITS.eventBytes} characters`);
}

const unitsAt = (text: string, index: number): number => ((text.codePointAt(index) ?? 0) > 0xffff ? 2 : 1);

/** In code points, so that an emoji is one character. */
function lengthOf(text: string): number {
  if (!SURROGATE.test(text)) return text.length;
  let count = 0;
  for (let index = 0; index < text.length; index += unitsAt(text, index)) count++;
  return count;
}

/** The UTF-16 index of a position in code points, which counts from the end if it is negative. */
function indexAt(text: string, position: number): number {
  let left = position < 0 ? lengthOf(text) + position : position;
  let index = 0;
  for (; left > 0 && index < text.length; left--) index += unitsAt(text, index);
  return index;
}

function occurrences(text: string, part: string): number {
  let count = 0;
  for (let at = text.indexOf(part); at >= 0; at = text.indexOf(part, at + part.length)) count++;
  return count;
}

function splitPart(text: string, separator: string, position: number): string | null {
  if (separator === '') return null;
  let start = 0;
  let skip = position < 0 ? occurrences(text, separator) + 1 + position : position;
  if (skip < 0) return null;
  for (; skip > 0; skip--) {
    const at = text.indexOf(separator, start);
    if (at < 0) return null;
    start = at + separator.length;
  }
  const end = text.indexOf(separator, start);
  return text.slice(start, end < 0 ? undefined : end);
}

/** Goes back only to the latest `%`, so the work is at most the text's length times the pattern's. */
function like(text: string, pattern: string): boolean {
  let at = 0;
  let next = 0;
  let afterWildcard = -1;
  let retryAt = 0;
  while (at < text.length) {
    const symbol = pattern[next];
    const width = symbol === '\\' && next + 1 < pattern.length ? 2 : 1;
    if (symbol === '%') {
      afterWildcard = ++next;
      retryAt = at;
    } else if (symbol === '_' || pattern[next + width - 1] === text[at]) {
      at += symbol === '_' ? unitsAt(text, at) : 1;
      next += width;
    } else if (afterWildcard >= 0) {
      retryAt += unitsAt(text, retryAt);
      at = retryAt;
      next = afterWildcard;
    } else return false;
  }
  while (pattern[next] === '%') next++;
  return next === pattern.length;
}

function mapping(change: (text: string) => string): Builtin {
  return { params: ['text'], result: 'text', compile: strict((call, value) => change(textAt(call, 0, value))) };
}

function search(result: 'boolean' | 'number', find: (text: string, part: string) => boolean | number): Builtin {
  return {
    params: ['text', 'text'],
    result,
    compile: strict((call, text, part) => find(textAt(call, 0, text), textAt(call, 1, part))),
  };
}

function padding(join: (text: string, pad: string) => string): Builtin {
  return {
    params: ['text', 'number', 'text'],
    required: 2,
    result: 'text',
    compile: strict((call, value, width, filler = ' ') => {
      const [text, length, fill] = [textAt(call, 0, value), wholeNumberAt(call, 1, width), textAt(call, 2, filler)];
      if (length > MAX_PADDED) refuse(call, `pads to over ${MAX_PADDED} characters`);
      const missing = Math.max(0, length - lengthOf(text));
      const pad = ''.padEnd(2 * missing, fill);
      return join(text, pad.slice(0, indexAt(pad, missing)));
    }),
  };
}

export const TEXT = {
  text: {
    params: ['any'],
    result: 'string',
    compile: strict((call, value) => {
      const text = typeof value === 'object' && !isNumeric(value) ? toJson(value) : `${value}`;
      checkLength(call, text.length);
      return text;
    }),
  },
  length: {
    params: ['any'],
    result: 'number',
    compile: strict((call, value) => (Array.isArray(value) ? value.length : lengthOf(textAt(call, 0, value)))),
  },
  lower: mapping((text) => text.toLowerCase()),
  upper: mapping((text) => text.toUpperCase()),
  trim: mapping((text) => text.trim()),
  contains: search('boolean', (text, part) => text.includes(part)),
  startsWith: search('boolean', (text, part) => text.startsWith(part)),
  endsWith: search('boolean', (text, part) => text.endsWith(part)),
  like: { ...search('boolean', like), params: ['text', 'pattern'] },
  indexOf: search('number', (text, part) => {
    const index = text.indexOf(part);
    return index < 0 ? -1 : lengthOf(text.slice(0, index));
  }),
  concat: {
    params: ['text'],
    variadic: true,
    result: 'text',
    compile: strict((call, ...parts) =>
      parts.reduce<string>((joined, part, position) => {
        const text = textAt(call, position, part);
        checkLength(call, joined.length + text.length);
        return joined + text;
      }, ''),
    ),
  },
  substring: {
    params: ['text', 'number', 'number'],
    required: 2,
    result: 'text',
    compile: strict((call, value, start, end) => {
      const text = textAt(call, 0, value);
      const to = end === undefined ? text.length : indexAt(text, wholeNumberAt(call, 2, end));
      return text.slice(indexAt(text, wholeNumberAt(call, 1, start)), to);
    }),
  },
  replace: {
    params: ['text', 'text', 'text'],
    result: 'text',
    compile: strict((call, ...values) => {
      const [text, part, replacement] = values.map((value, position) => textAt(call, position, value));
      if (part === '') return text;
      checkLength(call, text.length + occurrences(text, part) * (replacement.length - part.length));
      return text.replaceAll(part, () => replacement);
    }),
  },
  splitPart: {
    params: ['text', 'text', 'number'],
    result: 'text',
    compile: strict((call, text, separator, position) =>
      splitPart(textAt(call, 0, text), textAt(call, 1, separator), wholeNumberAt(call, 2, position)),
    ),
  },
  padStart: padding((text, pad) => pad + text),
  padEnd: padding((text, pad) => text + pad),
} satisfies Record<string, Builtin>;
