import { DAY, HOUR, isoTime, MINUTE, SECOND } from '../../core/time.ts';

const UNITS: [name: string, ms: number][] = [
  ['d', DAY],
  ['h', HOUR],
  ['min', MINUTE],
  ['s', SECOND],
];

export function count(n: number): string {
  return n.toLocaleString('en');
}

export function plural(n: number, noun: string): string {
  return `${count(n)} ${noun}${n === 1 ? '' : 's'}`;
}

/** To two units, such as `1 h 5 min`. */
export function duration(ms: number): string {
  const largest = UNITS.findIndex(([, size]) => ms >= size);
  if (largest < 0) return `${Math.round(ms)} ms`;
  return UNITS.slice(largest, largest + 2)
    .map(([name, size], i) => [Math.floor((i ? ms % UNITS[largest][1] : ms) / size), name])
    .filter(([amount]) => amount)
    .flat()
    .join(' ');
}

export function date(time: number): string {
  return isoTime(time).split('T')[0];
}

/** A time in UTC, as exact as is useful among others that lie within `span`. */
export function clock(time: number, span: number): string {
  const day = date(time);
  const hours = isoTime(time).slice(day.length + 1, -1);
  if (span > DAY && time % DAY === 0) return day;
  if (span > DAY) return `${day.slice(-5)} ${hours.slice(0, 5)}`;
  if (span > 5 * MINUTE && time % MINUTE === 0) return hours.slice(0, 5);
  return span > 10 * SECOND ? hours.slice(0, 8) : hours;
}
