import { DAY, HOUR, MINUTE, SECOND } from '../core/time.ts';
import type { Zone } from '../core/zone.ts';
import { COLON, DOT, isDigit, MINUS, PLUS, SPACE, ZERO } from './bytes.ts';

const LETTER_T = 84;
const LETTER_Z = 90;
const NOT_DIGITS = -1;
const MONTH_LENGTHS = [31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];
const DAYS_BEFORE_MONTH = [0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334];
const DAYS_BEFORE_1970 = 719_162;

/** The start of a date on a UTC clock, or NaN if there is no such date. */
export function startOfDate(year: number, month: number, day: number): number {
  if (year < 1 || month < 1 || month > 12 || day < 1) return Number.NaN;
  const leapDay = year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0) ? 1 : 0;
  if (day > MONTH_LENGTHS[month - 1] + (month === 2 ? leapDay : 0)) return Number.NaN;
  const past = year - 1;
  const pastDays = past * 365 + (past >> 2) - ((past / 100) | 0) + ((past / 400) | 0);
  return (pastDays + DAYS_BEFORE_MONTH[month - 1] + (month > 2 ? leapDay : 0) + day - 1 - DAYS_BEFORE_1970) * DAY;
}

/** Milliseconds since midnight, or NaN. 24:00 ends the day, and a leap second counts as the second before it. */
export function timeOfDay(hour: number, minute: number, second: number, ms: number): number {
  if ((hour | minute | second) < 0 || minute > 59 || second > 60) return Number.NaN;
  const time = hour * HOUR + minute * MINUTE + Math.min(second, 59) * SECOND + ms;
  return time > DAY ? Number.NaN : time;
}

/** The size of an offset from UTC, or NaN. */
export function offsetSize(hours: number, minutes: number): number {
  return (hours | minutes) < 0 || hours > 23 || minutes > 59 ? Number.NaN : hours * HOUR + minutes * MINUTE;
}

function twoDigits(bytes: Buffer, at: number): number {
  const tens = bytes[at] - ZERO;
  const ones = bytes[at + 1] - ZERO;
  return tens >>> 0 <= 9 && ones >>> 0 <= 9 ? tens * 10 + ones : NOT_DIGITS;
}

/** Reads the spelling that programs write, `2026-01-05T10:00:00[.123][Z|+01:00]`. Anything else gives NaN. */
export function readTimestamp(bytes: Buffer, start: number, end: number, zone: Zone | undefined): number {
  if (end - start < 19 || bytes[start + 4] !== MINUS || bytes[start + 7] !== MINUS) return Number.NaN;
  if (bytes[start + 10] !== LETTER_T && bytes[start + 10] !== SPACE) return Number.NaN;
  if (bytes[start + 13] !== COLON || bytes[start + 16] !== COLON) return Number.NaN;
  const century = twoDigits(bytes, start);
  const year = twoDigits(bytes, start + 2);
  if ((century | year) < 0) return Number.NaN;
  let at = start + 19;
  let ms = 0;
  if (at + 1 < end && bytes[at] === DOT && isDigit(bytes[at + 1])) {
    let weight = 100;
    for (at++; at < end && isDigit(bytes[at]); at++) {
      ms += (bytes[at] - ZERO) * weight;
      weight = (weight / 10) | 0;
    }
  }
  const wallClock =
    startOfDate(century * 100 + year, twoDigits(bytes, start + 5), twoDigits(bytes, start + 8)) +
    timeOfDay(twoDigits(bytes, start + 11), twoDigits(bytes, start + 14), twoDigits(bytes, start + 17), ms);
  if (at === end) return zone && !Number.isNaN(wallClock) ? zone.instantOf(wallClock) : wallClock;
  const sign = bytes[at];
  if (sign === LETTER_Z && at + 1 === end) return wallClock;
  if ((sign !== PLUS && sign !== MINUS) || at + 6 !== end || bytes[at + 3] !== COLON) return Number.NaN;
  const offset = offsetSize(twoDigits(bytes, at + 1), twoDigits(bytes, at + 4));
  return sign === PLUS ? wallClock - offset : wallClock + offset;
}
