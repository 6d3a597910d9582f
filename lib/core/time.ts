export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

/** Event times lie in the years 0001 to 9999. */
export const EARLIEST_TIME = -62_135_596_800_000;
export const LATEST_TIME = 253_402_300_799_999;

/** Start inclusive, end exclusive, in epoch milliseconds. */
export interface Window {
  readonly start: number;
  readonly end: number;
}

const minuteTexts = new Map<number, string>();

/** Sessions each have times of their own, and `toISOString` costs more than the rest of a row. */
export function isoTime(time: number): string {
  const minute = Math.floor(time / MINUTE);
  let start = minuteTexts.get(minute);
  if (start === undefined) {
    if (minuteTexts.size === 1024) minuteTexts.clear();
    start = new Date(minute * MINUTE).toISOString().slice(0, -'00.000Z'.length);
    minuteTexts.set(minute, start);
  }
  const rest = `${100_000 + Math.floor(time - minute * MINUTE)}`;
  return `${start}${rest.slice(1, 3)}.${rest.slice(3)}Z`;
}
