import { TidemarkError } from '../core/errors.ts';

export type TimePart =
  | 'year'
  | 'shortYear'
  | 'month'
  | 'monthName'
  | 'day'
  | 'weekday'
  | 'hour'
  | 'hour12'
  | 'meridiem'
  | 'minute'
  | 'second'
  | 'fraction'
  | 'offset';

/** `width` is how often the letter was repeated. */
export type TimeToken = { part: TimePart; width: number } | { part: 'literal'; text: string };

export class TimeFormatError extends TidemarkError {
  override readonly name = 'TimeFormatError';
}

const PARTS: [letters: RegExp, part: TimePart][] = [
  [/^(?:y|yyyy|uuuu)$/, 'year'],
  [/^yy$/, 'shortYear'],
  [/^M{1,2}$/, 'month'],
  [/^M{3,4}$/, 'monthName'],
  [/^d{1,2}$/, 'day'],
  [/^E{1,4}$/, 'weekday'],
  [/^H{1,2}$/, 'hour'],
  [/^h{1,2}$/, 'hour12'],
  [/^a$/, 'meridiem'],
  [/^m{1,2}$/, 'minute'],
  [/^s{1,2}$/, 'second'],
  [/^S{1,9}$/, 'fraction'],
  [/^(?:X{1,3}|x{1,3}|Z{1,3})$/, 'offset'],
];

const SAME_AS: Partial<Record<TimePart, TimePart>> = { shortYear: 'year', monthName: 'month', hour12: 'hour' };
const MEANT = new Map(Object.entries({ YYYY: 'yyyy', YY: 'yy', DD: 'dd', D: 'd', A: 'a', sss: 'SSS', fff: 'SSS' }));
const TOKEN = /''|'((?:[^']|'')+)'|([A-Za-z])\2*|[^A-Za-z']+|'/g;

function tokenOf([text, quoted, letter]: RegExpMatchArray): TimeToken {
  if (text === "'") throw new TimeFormatError('a quote is not closed');
  if (!letter || text === 'T') return { part: 'literal', text: (quoted ?? text).replaceAll("''", "'") };
  const part = PARTS.find(([letters]) => letters.test(text))?.[1];
  if (part) return { part, width: text.length };
  const advice = MEANT.has(text) ? `write ${MEANT.get(text)}` : "put plain letters in 'single quotes'";
  throw new TimeFormatError(`"${text}" is not a part of a time; ${advice}`);
}

function checkParts(tokens: TimeToken[]): void {
  const written = tokens.flatMap(({ part }) => (part === 'literal' ? [] : [part]));
  const parts = written.map((part) => SAME_AS[part] ?? part);
  const repeated = parts.find((part, index) => parts.indexOf(part) < index);
  const missing = (['year', 'month', 'day'] as const).find((part) => !parts.includes(part));
  const reminder = missing === 'month' || repeated === 'month' ? '; MM is the month and mm the minute' : '';
  if (missing) throw new TimeFormatError(`it has no ${missing}${reminder}`);
  if (repeated) throw new TimeFormatError(`it has the ${repeated} twice${reminder}`);
  if (written.includes('hour12') !== written.includes('meridiem')) {
    throw new TimeFormatError('hh is a 12-hour clock and goes with "a" for AM or PM; HH is a 24-hour clock');
  }
}

/** Splits a pattern in the style of Java and date-fns, such as `dd/MM/yyyy HH:mm:ss`. Throws a TimeFormatError. */
export function tokenizeTimeFormat(format: string): TimeToken[] {
  if (/%[A-Za-z]/.test(format)) throw new TimeFormatError('% codes are not used here');
  const tokens = Array.from(format.matchAll(TOKEN), tokenOf);
  checkParts(tokens);
  return tokens;
}
