import type { Window } from '../../lib/core/time.ts';
import { millis, type WindowDefinition } from './definition.ts';

const DAY = millis('1d');
const QUARTER_HOUR = millis('15m');
const FIRST_MONDAY = Date.UTC(1970, 0, 5);

const clocks = new Map<string, Intl.DateTimeFormat>();
const instants = new Map<string, number>();

function wallClock(instant: number, timeZone: string): number {
  const clock =
    clocks.get(timeZone) ?? new Intl.DateTimeFormat('sv-SE', { timeZone, dateStyle: 'short', timeStyle: 'medium' });
  clocks.set(timeZone, clock);
  return Date.parse(`${clock.format(instant).replace(' ', 'T')}Z`);
}

/** The first instant at which local clocks show this time or later. Test flows keep to quarter hours. */
function instantOf(local: number, timeZone: string): number {
  const key = `${timeZone} ${local}`;
  if (!instants.has(key)) {
    let instant = local - (wallClock(local, timeZone) - local) - 5 * QUARTER_HOUR;
    while (wallClock(instant, timeZone) < local) instant += QUARTER_HOUR;
    instants.set(key, instant);
  }
  return instants.get(key) as number;
}

function plus(local: number, duration: string, times = 1): number {
  if (!duration.endsWith('mo')) return local + times * millis(duration);
  const date = new Date(local);
  return date.setUTCMonth(date.getUTCMonth() + times * Number.parseInt(duration, 10));
}

const roughly = (duration: string) =>
  duration.endsWith('mo') ? Number.parseInt(duration, 10) * 30.437 * DAY : millis(duration);

/** A step no longer than the clocks' change stays aligned through it, so a repeated hour has windows of its own. */
function keepsPace(step: string, timeZone: string | undefined): boolean {
  return !timeZone || millis(timeZone === 'Australia/Lord_Howe' ? '30m' : '1h') % roughly(step) === 0;
}

/** Tries every window that starts anywhere near the time. The result is ordered by end. */
export function windowsHolding(time: number, definition: WindowDefinition): Window[] {
  const { type, size = '', every = size, timeZone } = definition;
  const offset = millis(definition.offset);
  const stride = type === 'cumulative' ? size : every;
  const origin = stride.endsWith('w') ? FIRST_MONDAY : 0;
  const second = Math.floor(time / 1000) * 1000;
  const ahead = timeZone ? wallClock(second, timeZone) - second : 0;
  const at = (local: number) =>
    keepsPace(stride, timeZone) ? local + offset - ahead : instantOf(local + offset, timeZone as string);
  const nearest = Math.floor((time + ahead - offset - origin) / roughly(stride));
  const found = new Map<string, Window>();
  for (let i = nearest - Math.ceil(roughly(size) / roughly(stride)) - 3; i <= nearest + 3; i++) {
    const from = plus(origin, stride, i);
    const [start, last] = [at(from), at(plus(from, size))];
    const isElapsed = timeZone && keepsPace(every, timeZone);
    const grown = (steps: number) => (isElapsed ? plus(start, every, steps) : at(plus(from, every, steps)));
    const ends = [last];
    for (let steps = 1; type === 'cumulative' && grown(steps) < last; steps++) ends.push(grown(steps));
    for (const end of ends) if (start <= time && time < end) found.set(`${start} ${end}`, { start, end });
  }
  return [...found.values()].sort((a, b) => a.end - b.end);
}

/** The sessions that these times of one key make. */
export function sessionsOf(times: number[], gap: number): Window[] {
  const sessions: { start: number; end: number }[] = [];
  for (const time of times.toSorted((a, b) => a - b)) {
    const last = sessions.at(-1);
    if (last && time <= last.end) last.end = time + gap;
    else sessions.push({ start: time, end: time + gap });
  }
  return sessions;
}
