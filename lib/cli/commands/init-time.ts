import { BadValueError } from '../../core/errors.ts';
import { asNumeric, toDouble } from '../../core/numbers.ts';
import { DAY } from '../../core/time.ts';
import type { Value } from '../../core/values.ts';
import { likelyUnit, TimeParser } from '../../decode/time-parser.ts';
import { possibleFormats } from '../../decode/time-spellings.ts';
import type { TimeSpelling } from '../../flow/plan.ts';
import type { Sample } from './init-sample.ts';

export const TIME_NAME =
  /(?:^|[^a-z])(?:t|ts|at|when|epoch)$|[a-z](?:At|Ts)$|[Tt]imestamp|TIMESTAMP|^(?:TS|TIME|DATE)$|(?:^|[^a-z]|event|date)(?:time|date)|Time|Date/;
const READABLE_SHARE = 0.9;
const VALUES_TRIED = 200;
const [RECENT_FROM, RECENT_TO] = [Date.UTC(2001, 8, 10), Date.UTC(2100, 0)];

export interface TimeGuess {
  field: string;
  spelling: TimeSpelling;
  /** The sample fits this format as well as the chosen one. */
  otherFormat: string | undefined;
  times: number[];
  /** The field holds dates with no time of day. */
  isDayOnly: boolean;
}

function timesOf(values: Value[], spelling: TimeSpelling): number[] {
  const parser = new TimeParser(spelling);
  return values.flatMap((value) => {
    try {
      return [parser.fromValue(value)];
    } catch (error) {
      if (error instanceof BadValueError) return [];
      throw error;
    }
  });
}

function spellingsOf(value: Value): TimeSpelling[] {
  const epoch = asNumeric(value);
  const unit = epoch === undefined ? 'ms' : likelyUnit(toDouble(epoch));
  const formats = typeof value === 'string' ? possibleFormats(value) : undefined;
  return formats?.map((format) => ({ format })) ?? [unit === 'ms' ? {} : { unit }];
}

/** Higher is likelier. An ordinary number would pass for a time in 1970, so it needs a name, or the first column. */
function likelihood(field: string, values: Value[], times: number[]): number {
  const isNamed = TIME_NAME.test(field);
  const isDate = asNumeric(values[0]) === undefined;
  const isRecent = times.every((time) => time >= RECENT_FROM && time < RECENT_TO);
  if (isDate || isRecent) return (isDate ? 3 : 2) + (isNamed ? 3 : 0);
  const rises = field === 'column1' && times[times.length - 1] >= times[0];
  return isNamed || rises ? 1 : 0;
}

/** The field that most likely holds the events' time, and how it is spelled. */
export function guessTime({ values, events }: Sample): TimeGuess | undefined {
  const candidates = [...values].flatMap(([field, all]) => {
    if (all.length < events * READABLE_SHARE) return [];
    const tried = all.slice(0, VALUES_TRIED);
    const fits = spellingsOf(tried[tried.length >> 1])
      .filter((spelling) => timesOf(tried, spelling).length >= tried.length * READABLE_SHARE)
      .map((spelling) => ({ spelling, times: timesOf(all, spelling) }))
      .sort((a, b) => b.times.length - a.times.length);
    if (fits.length === 0) return [];
    const [best, other] = fits;
    const otherFormat = other?.times.length === best.times.length ? other.spelling.format : undefined;
    const isDayOnly = asNumeric(all[0]) === undefined && best.times.every((time) => time % DAY === 0);
    const score = likelihood(field, all, best.times);
    return { guess: { field, ...best, otherFormat, isDayOnly }, score };
  });
  return candidates
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score || Number(a.guess.isDayOnly) - Number(b.guess.isDayOnly))[0]?.guess;
}
