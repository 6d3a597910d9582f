import type { Decimal, Row, Value } from '../../core/values.ts';
import type { Result } from './expression.ts';
import type { Assign, At, Simplify, Without } from './paths.ts';

/** ISO 8601 in UTC, with milliseconds. */
export interface WindowFields {
  windowStart: string;
  windowEnd: string;
  windowTime: string;
}

type Renamed<R, Rename> = [keyof Rename] extends [never]
  ? R
  : Assign<Without<R, keyof Rename>, { -readonly [Old in keyof Rename as Rename[Old] & string]: At<R, Old & string> }>;

/** A node's rows after `rename` and `remove`. */
export type Reshaped<R, Rename, Remove = never> = Without<Renamed<R, Rename>, Remove>;

export type Transformed<R, Set> = Assign<R, { -readonly [Name in keyof Set]: Result<R, Set[Name]> }>;

type NullIn<T> = null extends T ? null : never;
type Total<T> =
  (Value extends T ? number : Decimal extends T ? Decimal : bigint extends T ? number | bigint : number) | NullIn<T>;

type Measured<R, Measure> = Measure extends { sum: infer P extends string } | { avg: infer P extends string }
  ? Total<At<R, P>>
  : Measure extends { stddev: string }
    ? number | null
    : Measure extends { percentile: infer P extends string }
      ? number | NullIn<At<R, P>>
      : keyof Measure extends 'min' | 'max' | 'first' | 'last'
        ? At<R, Measure[keyof Measure] & string>
        : number;

export type Aggregated<R, Group extends string, Measures> = Simplify<
  { [P in Group]: At<R, P> } & { -readonly [Name in keyof Measures]: Measured<R, Measures[Name]> } & WindowFields
>;

/** Code that does not say what it emits may emit anything. */
export type Emitted<Output> = object extends Required<Output> ? Row : Output;

export type Ranked<R> = Assign<R, { topN: number } & WindowFields>;

export type Joined<Rows, Left extends keyof Rows, Right extends keyof Rows, Kind> = Simplify<
  { [Name in Left]: Rows[Left] } & {
    [Name in Right]: Rows[Right] | (Kind extends 'left' ? null : never);
  } & WindowFields
>;
