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

export function isoTime(time: number): string {
  return new Date(time).toISOString();
}
