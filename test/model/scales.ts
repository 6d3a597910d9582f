import { millis, type WindowDefinition } from './definition.ts';
import type { Random } from './random.ts';

/** Times and durations that suit each other, and that are coarse enough to meet on boundaries often. */
export interface Scale {
  start(random: Random): number;
  tick: number;
  gap(random: Random): string;
  window(random: Random): WindowDefinition;
}

const ZONES = ['America/New_York', 'Europe/London', 'Australia/Lord_Howe', 'Asia/Kathmandu', 'America/Santiago'];

/** Shortly before the clocks change in one of the zones. */
const CHANGES = ['03-08', '11-01', '03-29', '10-25', '04-05', '10-04', '09-06'].map(
  (day) => Date.parse(`2026-${day}T00:00Z`) - millis('14h'),
);

function calendarWindow(random: Random, shapes: [WindowDefinition['type'], string, string?][], offsets: string[]) {
  const [type, size, every] = random.pick(shapes);
  return {
    type,
    size,
    ...(every && { every }),
    ...(random.chance(0.7) && { timeZone: random.pick(ZONES) }),
    ...(random.chance(0.3) && { offset: random.pick(offsets) }),
  };
}

const milliseconds: Scale = {
  start: (random) => random.pick([-25, 0, Date.UTC(2026, 0, 1)]),
  tick: 1,
  gap: (random) => `${random.int(1, 9)}ms`,
  window(random) {
    const type = random.pick(['tumbling', 'rolling', 'cumulative'] as const);
    const every = random.int(1, 6);
    // Windows of many steps are merged in blocks.
    const steps = every <= 2 && random.chance(0.3) ? random.int(16, 20) : 1;
    const size = type === 'cumulative' ? every * (steps + random.int(1, 3)) : every * steps + random.int(1, 9);
    return {
      type,
      size: `${size}ms`,
      ...(type !== 'tumbling' && { every: `${every}ms` }),
      ...(every > 1 && random.chance(0.3) && { offset: `${random.pick([-1, 1]) * random.int(1, every - 1)}ms` }),
    };
  },
};

const hours: Scale = {
  start: (random) => random.pick(CHANGES),
  tick: millis('30m'),
  gap: (random) => `${random.int(1, 8) * 30}m`,
  window: (random) =>
    calendarWindow(
      random,
      [
        ['tumbling', '1h'],
        ['tumbling', '2h'],
        ['tumbling', '1d'],
        ['rolling', '3h', '1h'],
        ['rolling', '5h', '2h'],
        ['rolling', '1d', '6h'],
        ['cumulative', '1d', '3h'],
        ['cumulative', '4h', '1h'],
      ],
      ['30m', '-15m'],
    ),
};

const months: Scale = {
  start: (random) => random.pick([Date.UTC(2023, 11, 1), Date.UTC(2025, 8, 20)]),
  tick: millis('63h'),
  gap: (random) => `${random.int(1, 8) * 63}h`,
  window: (random) =>
    calendarWindow(
      random,
      [
        ['tumbling', '1w'],
        ['tumbling', '1mo'],
        ['tumbling', '3mo'],
        ['rolling', '2w', '1w'],
        ['rolling', '3mo', '1mo'],
        ['rolling', '3mo', '2mo'],
        ['cumulative', '3mo', '1mo'],
        ['cumulative', '1w', '1d'],
      ],
      ['9h', '-8h'],
    ),
};

export const SCALES = [milliseconds, milliseconds, milliseconds, hours, months];
