import { DAY, HOUR } from '../../core/time.ts';
import { Zone } from '../../core/zone.ts';
import type { AlignedWindowPlan, Span } from '../../flow/plan.ts';

const AVERAGE_MONTH = 30.436875 * DAY;
const JANUARY = Date.UTC(2025, 0, 15);
const JULY = Date.UTC(2025, 6, 15);

/** Numbers a node's windows so that neither start nor end ever falls. Some may be empty, or repeat the one before. */
export interface Alignment {
  start(index: number): number;
  end(index: number): number;
  /** An index near the windows that hold this time. */
  near(time: number): number;
}

export const roughMs = (span: Span): number => ('ms' in span ? span.ms : span.months * AVERAGE_MONTH);

function wallClock(span: Span, count: number, more?: Span): number {
  const total = (unit: 'ms' | 'months'): number =>
    ((span as Record<string, number>)[unit] ?? 0) * count + ((more as Record<string, number>)?.[unit] ?? 0);
  return Date.UTC(1970, total('months'), 1) + total('ms');
}

/** Steps that clock changes shift by whole multiples go by elapsed time, so that a repeated hour has its own windows. */
function ignoresClockChanges(step: Span, zone: Zone): boolean {
  return 'ms' in step && HOUR % step.ms === 0 && (zone.offsetAt(JULY) - zone.offsetAt(JANUARY)) % step.ms === 0;
}

function instantsFor(step: Span, { offsetMs, timeZone }: AlignedWindowPlan): (wallClock: number) => number {
  if (timeZone === undefined) return (time) => time + offsetMs;
  const zone = new Zone(timeZone);
  if (!ignoresClockChanges(step, zone)) return (time) => zone.firstReaching(time + offsetMs);
  const shift = offsetMs - zone.offsetAt(JANUARY);
  return (time) => time + shift;
}

function stepping(plan: AlignedWindowPlan): Alignment {
  const { size, every, offsetMs } = plan;
  const instant = instantsFor(every, plan);
  return {
    start: (index) => instant(wallClock(every, index)),
    end: (index) => instant(wallClock(every, index, size)),
    near: (time) => Math.floor((time - offsetMs) / roughMs(every)),
  };
}

function growing(plan: AlignedWindowPlan): Alignment {
  const { size, every, offsetMs, timeZone } = plan;
  const instant = instantsFor(size, plan);
  const elapsed = 'ms' in every && timeZone !== undefined && ignoresClockChanges(every, new Zone(timeZone));
  // Every period gets as many indexes as the longest needs; the spare ones repeat its last window.
  const longest = ('ms' in size ? size.ms : size.months * 31 * DAY) + (elapsed ? 2 * HOUR : 0);
  const steps = 'ms' in every ? Math.ceil(longest / every.ms) : Math.round(roughMs(size) / roughMs(every));
  const periodStart = (period: number): number => instant(wallClock(size, period));
  return {
    start: (index) => periodStart(Math.floor(index / steps)),
    end(index) {
      const period = Math.floor(index / steps);
      const count = index - period * steps + 1;
      const grown = 'ms' in every ? { ms: every.ms * count } : { months: every.months * count };
      const end = elapsed ? periodStart(period) + roughMs(grown) : instant(wallClock(size, period, grown));
      return Math.min(end, periodStart(period + 1));
    },
    near: (time) => Math.floor(((time - offsetMs) / roughMs(size)) * steps),
  };
}

export function alignmentOf(plan: AlignedWindowPlan): Alignment {
  return plan.type === 'cumulative' ? growing(plan) : stepping(plan);
}
