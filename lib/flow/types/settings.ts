import type { FieldType, SourcePlan, TimeSpelling } from '../plan.ts';
import type { IfNumber, NumberPath, Path } from './paths.ts';
import type { Reshaped } from './rows.ts';

export type FixedDuration = `${number}${'ms' | 's' | 'm' | 'h' | 'd' | 'w'}`;
export type Duration = FixedDuration | `${number}mo`;

interface WindowTiming {
  /** How long a late event may still revise a closed window. */
  allowedLateness?: FixedDuration;
  /** Writes an open window's rows at this interval. */
  early?: FixedDuration;
}

interface AlignedWindow extends WindowTiming {
  size: Duration;
  offset?: FixedDuration;
  timeZone?: string;
}

export type WindowOptions =
  | (AlignedWindow & { type: 'tumbling' })
  | (AlignedWindow & { type: 'rolling' | 'cumulative'; every: Duration })
  | (WindowTiming & { type: 'session'; gap: FixedDuration });

declare const EVENT: unique symbol;

/** Carries the type of a source's events. It has no value at run time. */
export interface EventType<Event> {
  readonly [EVENT]?: [Event];
}

/** Refuses the keys of `Written` that are not `Allowed`, which a constraint alone would let through. */
export type Only<Written, Allowed> = Written & { [Name in Exclude<keyof Written, Allowed>]: { 'no such field': Name } };

type Among<Allowed, Written> = [Written] extends [Allowed] ? unknown : { 'no such field': Exclude<Written, Allowed> };

export type Renames = Record<string, string>;
export type FieldTypes = Record<string, FieldType>;

/** The settings that every node takes, for rows of type `R`. */
export interface Reshaping<R, Rename, Remove> {
  rename?: Rename & NoInfer<Only<Rename, Path<R>>>;
  remove?: readonly Remove[] & NoInfer<Among<Path<Reshaped<R, Rename>>, Remove>>;
  /** Stores this node's rows even though another node reads them. */
  output?: boolean;
}

export interface SourceOptions<R> {
  time:
    | ({ field: Path<R> } & ({ outOfOrderness: FixedDuration } | { watermark: Path<R> }) & TimeSpelling)
    | 'ingestion'
    | 'processing';
  idle?: { after?: FixedDuration; advance?: boolean };
  format?: SourcePlan['format'];
  encoding?: string;
  delimiter?: string;
  decimalMark?: SourcePlan['decimalMark'];
}

type OneOf<Names extends string, Field> = Names extends unknown ? { [Name in Names]: Field } : never;

export type Measure<R> =
  | { count: '*' | Path<R> }
  | OneOf<'sum' | 'avg' | 'stddev', NumberPath<R>>
  | OneOf<'min' | 'max' | 'first' | 'last' | 'countDistinct' | 'approxCountDistinct', Path<R>>
  | { percentile: NumberPath<R>; at: number };

/** Also refuses arithmetic over text where the row's other fields are not known. */
export type Measures<R, Written> = {
  [Name in keyof Written]: {
    [Function in keyof Written[Name]]: Function extends 'sum' | 'avg' | 'stddev' | 'percentile'
      ? IfNumber<R, Written[Name][Function]>
      : Written[Name][Function];
  };
};

export type Order<R> = OneOf<'asc' | 'desc', Path<R>>;

/** Refuses code whose events are not rows of type `R`, if both types are known. */
export type Accepting<R, Event> = string extends keyof R | keyof Event
  ? unknown
  : [R] extends [Event]
    ? unknown
    : { 'must accept events of this type': R };
