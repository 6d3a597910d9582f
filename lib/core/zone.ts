import { DAY } from './time.ts';

const OFFSET = /([+-])(\d\d):(\d\d)(?::(\d\d))?$/;
const CACHED_DAYS = 50_000;

/** A UTC day's offsets: `before` until the instant `change`, then `after`. */
interface DayOffsets {
  before: number;
  change: number;
  after: number;
}

/** Converts between instants and wall-clock times, both as milliseconds since 1970. */
export class Zone {
  private readonly format: Intl.DateTimeFormat;
  private readonly days = new Map<number, DayOffsets>();

  /** Throws a RangeError for an unknown name. */
  constructor(name: string) {
    this.format = new Intl.DateTimeFormat('en-US', { timeZone: name, timeZoneName: 'longOffset' });
  }

  offsetAt(instant: number): number {
    const { before, change, after } = this.day(Math.floor(instant / DAY));
    return instant < change ? before : after;
  }

  /** A repeated wall-clock time is its first occurrence. A skipped one uses the offset before the jump. */
  instantOf(wallClock: number): number {
    const before = this.offsetAt(wallClock - DAY);
    if (this.offsetAt(wallClock - before) === before) return wallClock - before;
    const after = this.offsetAt(wallClock + DAY);
    return wallClock - (this.offsetAt(wallClock - after) === after ? after : before);
  }

  /** The first instant at which clocks show this time or later. It never falls as `wallClock` rises. */
  firstReaching(wallClock: number): number {
    const instant = this.instantOf(wallClock);
    const skipped = instant + this.offsetAt(instant) - wallClock;
    return skipped > 0 ? this.changeBetween(instant - skipped, instant) : instant;
  }

  private day(index: number): DayOffsets {
    let offsets = this.days.get(index);
    if (!offsets) {
      const [start, end] = [index * DAY, (index + 1) * DAY];
      const [before, after] = [this.lookUp(start), this.lookUp(end)];
      offsets = { before, after, change: before === after ? end : this.changeBetween(start, end) };
      if (this.days.size >= CACHED_DAYS) this.days.clear();
      this.days.set(index, offsets);
    }
    return offsets;
  }

  private changeBetween(from: number, to: number): number {
    const before = this.lookUp(from);
    let [low, high] = [from, to];
    while (high - low > 1) {
      const middle = Math.floor((low + high) / 2);
      if (this.lookUp(middle) === before) low = middle;
      else high = middle;
    }
    return high;
  }

  private lookUp(instant: number): number {
    const [, sign, hours = 0, minutes = 0, seconds = 0] = OFFSET.exec(this.format.format(instant)) ?? [];
    return (sign === '-' ? -1000 : 1000) * (+hours * 3600 + +minutes * 60 + +seconds);
  }
}
