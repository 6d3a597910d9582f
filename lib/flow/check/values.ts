import { DAY } from '../../core/time.ts';
import { Zone } from '../../core/zone.ts';
import { parseSpan } from '../duration.ts';
import { FLOW_LIMITS } from '../limits.ts';
import type { Span } from '../plan.ts';
import type { Report } from '../problems.ts';
import { closest, quoted } from '../suggest.ts';

export type Sign = 'positive' | 'notNegative' | 'any';

/** Reports a duration that cannot be used, and gives undefined for it and for one that is not set. */
export function readSpan(text: string | undefined, sign: Sign, report: Report): Span | undefined {
  if (text === undefined) return undefined;
  const span = parseSpan(text);
  if (!span) return report.add(`${text} is not a whole number of milliseconds or months`, 'Use a smaller unit.');
  const years = 'months' in span ? span.months / 12 : span.ms / (366 * DAY);
  if (Math.abs(years) > FLOW_LIMITS.durationYears) {
    return report.add(`${text} is over ${FLOW_LIMITS.durationYears} years`, 'Make it shorter.');
  }
  if (sign === 'positive' && years <= 0) return report.add(`must be above zero, but is ${text}`, 'For example: 30s.');
  if (sign === 'notNegative' && years < 0) return report.add(`must not be negative, but is ${text}`, 'Use 0s or more.');
  return span;
}

export function readMs(text: string | undefined, sign: Sign, report: Report): number | undefined {
  const span = readSpan(text, sign, report);
  if (!span || 'ms' in span) return span?.ms;
  return report.add('cannot be in months, which differ in length', `Use days, such as ${span.months * 30}d.`);
}

export function checkZone(name: string, report: Report): void {
  // Loading the zone data takes a noticeable share of a short run.
  if (name === 'UTC') return;
  try {
    new Zone(name);
  } catch {
    const zones = Intl.supportedValuesOf('timeZone');
    const city = `/${name.slice(name.lastIndexOf('/') + 1).replaceAll(' ', '_')}`.toLowerCase();
    const sameStart = zones.filter((zone) => zone[0] === name[0]?.toUpperCase());
    const meant = zones.find((zone) => zone.toLowerCase().endsWith(city)) ?? closest(name, sameStart);
    report.add(
      `${quoted(name)} is not a time zone`,
      meant ? `Did you mean ${quoted(meant)}?` : 'Use an IANA name, such as Europe/Paris.',
    );
  }
}

export function checkDistinct(names: string[], report: Report): void {
  const seen = new Set<string>();
  for (const [index, name] of names.entries()) {
    if (seen.has(name)) report.at(index).add(`${quoted(name)} is listed twice`, 'Remove one.');
    seen.add(name);
  }
}
