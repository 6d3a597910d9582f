import { DAY, HOUR, MINUTE, SECOND } from '../core/time.ts';
import { Decimal } from '../core/values.ts';
import type { Span } from './plan.ts';

export const DURATION = /^(-?\d{1,20}(?:\.\d{1,20})?)(ms|s|m|h|d|w|mo)$/;

const UNIT_MS: Record<string, number> = { w: 7 * DAY, d: DAY, h: HOUR, m: MINUTE, s: SECOND, ms: 1 };

/** Undefined unless the text is a whole number of milliseconds or of months. */
export function parseSpan(text: string): Span | undefined {
  const [, amount, unit] = DURATION.exec(text) ?? [];
  if (!unit) return undefined;
  const count = Number(new Decimal(amount).times(UNIT_MS[unit] ?? 1).toFixed()) + 0;
  if (!Number.isInteger(count)) return undefined;
  return unit === 'mo' ? { months: count } : { ms: count };
}

/** In the largest unit that divides it. Never in weeks, which also align a window to Mondays. */
export function formatDuration(ms: number): string {
  if (ms === 0) return '0s';
  const unit = ['d', 'h', 'm', 's'].find((name) => ms % UNIT_MS[name] === 0) ?? 'ms';
  return `${ms / UNIT_MS[unit]}${unit}`;
}

export function formatSpan(span: Span): string {
  return 'months' in span ? `${span.months}mo` : formatDuration(span.ms);
}
