import { BadValueError } from '../core/errors.ts';
import { describeValue } from '../core/json.ts';
import { type TimePart, type TimeToken, tokenizeTimeFormat } from '../flow/time-format.ts';
import { offsetSize, startOfDate, timeOfDay } from './time-iso.ts';

/** What a text says: a time on a clock, and that clock's offset from UTC if it is stated. */
export interface ClockReading {
  wallClock: number;
  offset: number | undefined;
}

type Groups = Partial<Record<string, string>>;

const LONGEST_TEXT = 120;
const MONTHS = 'january february march april may june july august september october november december'.split(' ');
const WEEKDAY = '(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\\.?,? )?';
const YEAR = '(?<year>\\d{4})';
const MONTH_NAME = '(?<monthName>[a-z]{3,9})\\.?';
const DAY_OF_MONTH = '(?<day>\\d\\d?)(?:st|nd|rd|th)?';
const FRACTION = '(?:[.,](?<fraction>\\d+))?';
const CLOCK = `(?<hour>\\d\\d?)(?::(?<minute>\\d\\d)(?::(?<second>\\d\\d)${FRACTION})?)?(?: ?(?<half>[ap])\\.?m\\.?)?`;
const BASIC_CLOCK = `(?<hour>\\d\\d)(?:(?<minute>\\d\\d)(?:(?<second>\\d\\d)${FRACTION})?)?`;
const OFFSET = '(?<sign>[+-])(?<offsetHours>\\d\\d?)(?::?(?<offsetMinutes>\\d\\d))?';
/** A zone's name may follow an offset, as Java, JavaScript and Go print it. The offset decides. */
const ZONE = `(?: ?(?:(?<utc>z|utc?|gmt)|(?:utc|gmt)?${OFFSET}(?: [a-z]{2,5}| \\(.+\\))?)(?:\\[.+\\])?)?`;
const TIME = `(?:(?:t|,? (?:at )?|:)${CLOCK}${ZONE})?`;

const NUMERIC_PART = /^(?:year|shortYear|month|day|hour|hour12|minute|second|fraction)$/;
const FIXED_PARTS: Partial<Record<TimePart, string>> = {
  year: YEAR,
  shortYear: '(?<shortYear>\\d\\d)',
  monthName: MONTH_NAME,
  weekday: '[a-z]{3,9}',
  meridiem: '(?<half>[ap])\\.?m\\.?',
  offset: `(?:(?<utc>z|utc?|gmt)|(?:utc|gmt)?${OFFSET})`,
};

const spelling = (pattern: string): RegExp => new RegExp(`^${pattern}$`, 'i');

const YEAR_FIRST = [
  spelling(`${YEAR}(?<mark>[-/.])(?<month>\\d\\d?)\\k<mark>(?<day>\\d\\d?)${TIME}`),
  spelling(`${YEAR}-?(?<month>\\d\\d)-?(?<day>\\d\\d)t${BASIC_CLOCK}${ZONE}`),
  spelling(`${YEAR}(?<month>\\d\\d)(?<day>\\d\\d)[t ]${CLOCK}${ZONE}`),
];
const NAMED_MONTH = [
  spelling(`${WEEKDAY}${DAY_OF_MONTH}\\.?[ /-]${MONTH_NAME},?[ /-]${YEAR}${TIME}`),
  spelling(`${WEEKDAY}${MONTH_NAME} ${DAY_OF_MONTH},? ${YEAR}${TIME}`),
  spelling(`${WEEKDAY}${MONTH_NAME} ${DAY_OF_MONTH} ${CLOCK}${ZONE} ${YEAR}`),
];
const UNAMBIGUOUS = [...YEAR_FIRST, ...NAMED_MONTH];
const YEAR_LAST = spelling(`\\d\\d?(?<mark>[-/.])\\d\\d?\\k<mark>(?<year>\\d{4}|\\d\\d)${TIME}`);

/** Two digits mean 1969 to 2068, as in POSIX. */
function yearOf({ year, shortYear = '' }: Groups): number {
  return year ? +year : +shortYear + (+shortYear < 69 ? 2000 : 1900);
}

function monthOf({ month, monthName = '' }: Groups): number {
  return month ? +month : MONTHS.findIndex((name) => name.startsWith(monthName.toLowerCase())) + 1;
}

function hourOf({ hour = '0', half }: Groups): number {
  if (!half) return +hour;
  return +hour > 12 ? -1 : (+hour % 12) + (half.toLowerCase() === 'p' ? 12 : 0);
}

function offsetOf({ utc, sign, offsetHours = '0', offsetMinutes = '0' }: Groups): number | undefined {
  if (!utc && !sign) return undefined;
  return (sign === '-' ? -1 : 1) * offsetSize(+offsetHours, +offsetMinutes);
}

function match(spellings: RegExp[], text: string): Groups | undefined {
  if (text.length > LONGEST_TEXT) return undefined;
  const spaced = text.trim().replace(/\s+/g, ' ');
  for (const candidate of spellings) {
    const groups = candidate.exec(spaced)?.groups;
    if (groups) return groups;
  }
  return undefined;
}

/** Throws if the text has one of the spellings, but there is no such time. */
function read(spellings: RegExp[], text: string): ClockReading | undefined {
  const groups = match(spellings, text);
  if (!groups) return undefined;
  const { day = '', minute = '0', second = '0', fraction = '' } = groups;
  const ms = +fraction.slice(0, 3).padEnd(3, '0');
  const wallClock =
    startOfDate(yearOf(groups), monthOf(groups), +day) + timeOfDay(hourOf(groups), +minute, +second, ms);
  const offset = offsetOf(groups);
  if (Number.isNaN(wallClock + (offset ?? 0))) {
    throw new BadValueError(`${describeValue(text)} is not a date and time that exists`);
  }
  return { wallClock, offset };
}

function patternOf(token: TimeToken, i: number, tokens: TimeToken[]): string {
  if (token.part === 'literal') return token.text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&').replace(/\s+/g, ' ');
  const fixed = FIXED_PARTS[token.part];
  if (fixed) return fixed;
  const name = token.part === 'hour12' ? 'hour' : token.part;
  // Leading zeros are optional, unless only the widths tell the numbers apart.
  const touchesNumber = [tokens[i - 1], tokens[i + 1]].some((other) => other && NUMERIC_PART.test(other.part));
  const width = token.part === 'fraction' ? '1,9' : '1,2';
  return `(?<${name}>\\d{${touchesNumber && token.width > 1 ? token.width : width}})`;
}

/** A reader of the `format`, if there is one, of ISO 8601, and of everyday spellings that have only one meaning. */
export function spellingReader(format: string | undefined): (text: string) => ClockReading | undefined {
  const own = format === undefined ? [] : [spelling(tokenizeTimeFormat(format.trim()).map(patternOf).join(''))];
  const spellings = [...own, ...UNAMBIGUOUS];
  return (text) => read(spellings, text);
}

/** The two formats that a date such as 01/02/2024 could have. Even 13/02/2024 needs one, since its neighbours do. */
export function possibleFormats(text: string): [dayFirst: string, monthFirst: string] | undefined {
  const groups = match([YEAR_LAST], text);
  if (!groups) return undefined;
  const { mark, year = '', hour, minute, second, fraction, half } = groups;
  const clock = [hour && (half ? ' h' : ' H'), minute && ':mm', second && ':ss', fraction && '.SSS', half && ' a'];
  const rest = `${mark}${'y'.repeat(year.length)}${clock.join('')}`;
  return [`d${mark}M${rest}`, `M${mark}d${rest}`];
}
