import type { Range } from '../client/queries.ts';
import { BadValueError } from '../core/errors.ts';
import { TimeParser } from '../decode/time-parser.ts';
import { parseSpan } from '../flow/duration.ts';
import { UsageError } from './usage-error.ts';

export interface RangeOptions {
  from?: string;
  to?: string;
  limit?: number;
  newestFirst?: boolean;
  flowVersion?: number;
}

function timeOf(option: string, text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  const now = new Date();
  if (text === 'now') return now.getTime();
  const ago = /^\d+$/.test(text) ? undefined : parseSpan(text);
  if (ago) return 'ms' in ago ? now.getTime() - ago.ms : now.setUTCMonth(now.getUTCMonth() - ago.months);
  try {
    return new TimeParser({}).fromValue(text);
  } catch (error) {
    if (!(error instanceof BadValueError)) throw error;
    throw new UsageError(
      `${option} ${text} is not a time. Give ISO 8601 (2026-03-01T12:00Z), epoch milliseconds, or how long ago (15m).`,
    );
  }
}

export function rangeOf({ limit, newestFirst, flowVersion, ...times }: RangeOptions): Range {
  const [from, to] = [timeOf('--from', times.from), timeOf('--to', times.to)];
  if (from !== undefined && to !== undefined && from > to) throw new UsageError('--from is later than --to.');
  return { from, to, limit, newestFirst, version: flowVersion };
}
