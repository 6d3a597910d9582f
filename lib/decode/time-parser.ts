import { BadValueError } from '../core/errors.ts';
import { describeValue } from '../core/json.ts';
import { parseDecimal, toDecimal } from '../core/numbers.ts';
import { EARLIEST_TIME, LATEST_TIME } from '../core/time.ts';
import { Decimal, isNumeric, type Value } from '../core/values.ts';
import { Zone } from '../core/zone.ts';
import type { TimeSpelling } from '../flow/plan.ts';
import { DOT, isDigit, ZERO } from './bytes.ts';
import { readTimestamp } from './time-iso.ts';
import { type ClockReading, possibleFormats, spellingReader } from './time-spellings.ts';

/** The power of ten that turns a unit into milliseconds. */
const SHIFTS = { s: 3, ms: 0, us: -3, ns: -6 };
const MOST_MILLISECOND_DIGITS = 15;

/** The unit that an epoch number seems to have, judging by the years that it would give. */
export function likelyUnit(epoch: number): keyof typeof SHIFTS {
  if (epoch >= 1e14) return epoch >= 1e17 ? 'ns' : 'us';
  return epoch >= 1e9 && epoch < 1e11 ? 's' : 'ms';
}

/** Every method returns whole epoch milliseconds in the years 0001 to 9999, or throws a BadValueError. */
export class TimeParser {
  private readonly shift: number;
  private readonly hasUnit: boolean;
  private readonly zone: Zone | undefined;
  private readonly hasFormat: boolean;
  private readonly readSpelling: (text: string) => ClockReading | undefined;

  constructor(private readonly spelling: TimeSpelling) {
    const { unit, timeZone, format } = spelling;
    this.shift = SHIFTS[unit ?? 'ms'];
    this.hasUnit = unit !== undefined;
    this.zone = timeZone === undefined || timeZone === 'UTC' ? undefined : new Zone(timeZone);
    this.hasFormat = format !== undefined;
    this.readSpelling = spellingReader(format);
  }

  fromNumber(epoch: number): number {
    if (this.hasFormat) return this.fromText(`${epoch}`);
    const time = this.shift === 0 ? Math.floor(epoch) : this.scale(epoch);
    return this.accepts(time) ? time : this.refuse(time, epoch);
  }

  fromBytes(bytes: Buffer, start: number, end: number): number {
    if (!this.hasFormat) {
      const stamped = readTimestamp(bytes, start, end, this.zone);
      if (stamped >= EARLIEST_TIME && stamped <= LATEST_TIME) return stamped;
      const counted = this.readEpoch(bytes, start, end);
      if (this.accepts(counted)) return counted;
    }
    return this.fromText(bytes.toString('utf8', start, end));
  }

  fromValue(value: Value): number {
    if (typeof value === 'number') return this.fromNumber(value);
    if (typeof value !== 'string' && !isNumeric(value))
      throw new BadValueError(`${describeValue(value)} is not a time`);
    const bytes = Buffer.from(typeof value === 'string' ? value : toDecimal(value).toFixed());
    return this.fromBytes(bytes, 0, bytes.length);
  }

  private accepts(time: number): boolean {
    return time >= EARLIEST_TIME && time <= LATEST_TIME && (this.hasUnit || likelyUnit(time) === 'ms');
  }

  private refuse(time: number, written: Value): never {
    const unit = likelyUnit(time);
    if (this.hasUnit || unit === 'ms') throw outOfRange(written, '; check `unit`');
    const name = { s: 'seconds', us: 'microseconds', ns: 'nanoseconds' }[unit];
    throw new BadValueError(
      `${describeValue(written)} looks like epoch ${name}; set \`unit: ${unit}\` in the source's \`time\`, or \`unit: ms\` if it is milliseconds`,
    );
  }

  /** Rounds down. The product or quotient may round either way, so it is checked by going back. */
  private scale(epoch: number): number {
    if (this.shift > 0) {
      const time = Math.round(epoch * 1000);
      return time / 1000 > epoch ? time - 1 : time;
    }
    const perMillisecond = this.shift === SHIFTS.us ? 1e3 : 1e6;
    const time = Math.round(epoch / perMillisecond);
    return time * perMillisecond > epoch ? time - 1 : time;
  }

  /** Reads `digits[.digits]` exactly, by leaving out the digits below a millisecond. Anything else gives NaN. */
  private readEpoch(bytes: Buffer, start: number, end: number): number {
    let time = 0;
    let at = start;
    const lastKept = end + Math.min(this.shift, 0);
    for (; at < lastKept && isDigit(bytes[at]); at++) time = time * 10 + (bytes[at] - ZERO);
    const kept = at - start;
    while (at < end && isDigit(bytes[at])) at++;
    if (at === start || kept > MOST_MILLISECOND_DIGITS) return Number.NaN;
    if (at < end && (bytes[at++] !== DOT || this.shift < 0)) return Number.NaN;
    for (let place = 0; place < this.shift || at < end; place++, at++) {
      if (at < end && !isDigit(bytes[at])) return Number.NaN;
      if (place < this.shift) time = time * 10 + (at < end ? bytes[at] - ZERO : 0);
    }
    return time;
  }

  private fromText(text: string): number {
    const reading = this.readSpelling(text);
    if (reading) {
      const { wallClock, offset } = reading;
      const time = offset === undefined && this.zone ? this.zone.instantOf(wallClock) : wallClock - (offset ?? 0);
      if (time >= EARLIEST_TIME && time <= LATEST_TIME) return time;
      throw outOfRange(text);
    }
    // Under a `format` such as yyyyMMdd, a mistyped date must not pass for an epoch number.
    const epoch = this.hasFormat && !this.hasUnit ? undefined : parseDecimal(text);
    if (!epoch) throw new BadValueError(`${describeValue(text)} ${this.whyUnreadable(text)}`);
    const scaled = epoch.times(`1e${this.shift}`);
    const time = Number(scaled.round(0, scaled.lt(0) ? Decimal.roundUp : Decimal.roundDown).toFixed()) + 0;
    return this.accepts(time) ? time : this.refuse(time, epoch);
  }

  private whyUnreadable(text: string): string {
    if (this.hasFormat) return `is not a time in the \`format\` "${this.spelling.format}"`;
    const formats = possibleFormats(text);
    return formats
      ? `needs a \`format\` in the source's \`time\`: "${formats[0]}" if the day comes first, "${formats[1]}" if the month does`
      : "is not a time; write epoch milliseconds or ISO 8601, or set `format` in the source's `time`";
  }
}

function outOfRange(written: Value, advice = ''): BadValueError {
  return new BadValueError(`${describeValue(written)} is not a time in the years 0001 to 9999${advice}`);
}
