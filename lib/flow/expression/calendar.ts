import { asNumeric, toDouble } from '../../core/numbers.ts';
import { EARLIEST_TIME, isoTime, LATEST_TIME } from '../../core/time.ts';
import type { Value } from '../../core/values.ts';
import { Zone } from '../../core/zone.ts';
import { type Builtin, literalAt, refuseArgument, strict, type ValueType } from './operand.ts';
import type { Call } from './tree.ts';

const ISO = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?)(Z|[+-]\d\d:\d\d)?)?$/;

function parseIso(text: string): number {
  const [, day, clock = '00:00', offset = 'Z'] = ISO.exec(text) ?? [];
  // Date.parse takes 30 February for a day in March.
  const real = new Date(`${day}T00:00Z`).getUTCDate() === Number(day?.slice(8));
  return real ? Date.parse(`${day}T${clock}${offset}`) : Number.NaN;
}

function timeOf(call: Call, value: Value): number {
  const number = asNumeric(value);
  const spelled = typeof value === 'string' && number === undefined ? parseIso(value) : Number.NaN;
  const time = number === undefined ? spelled : Math.floor(toDouble(number));
  if (time >= EARLIEST_TIME && time <= LATEST_TIME) return time;
  return refuseArgument(call, 0, value, 'epoch milliseconds or ISO 8601');
}

/** `read` is given a date whose UTC fields show the zone's wall clock. */
function calendarPart(read: (wallClock: Date) => Value, result: ValueType = 'number'): Builtin {
  return {
    params: ['time', 'zone'],
    required: 1,
    result,
    compile([first], call) {
      const name = literalAt(call, 1);
      const zone = typeof name === 'string' ? new Zone(name) : undefined;
      return strict((_, value) => {
        const time = timeOf(call, value);
        return read(new Date(time + (zone?.offsetAt(time) ?? 0)));
      })([first], call);
    },
  };
}

export const CALENDAR = {
  time: { params: ['time'], result: 'time', compile: strict(timeOf) },
  isoTime: { params: ['time'], result: 'string', compile: strict((call, value) => isoTime(timeOf(call, value))) },
  date: calendarPart((clock) => clock.toISOString().split('T')[0], 'string'),
  year: calendarPart((clock) => clock.getUTCFullYear()),
  month: calendarPart((clock) => clock.getUTCMonth() + 1),
  day: calendarPart((clock) => clock.getUTCDate()),
  dayOfWeek: calendarPart((clock) => clock.getUTCDay() || 7),
  hour: calendarPart((clock) => clock.getUTCHours()),
  minute: calendarPart((clock) => clock.getUTCMinutes()),
  second: calendarPart((clock) => clock.getUTCSeconds()),
} satisfies Record<string, Builtin>;
