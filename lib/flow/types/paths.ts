import type { Decimal, Numeric, Row, Value } from '../../core/values.ts';

type Leaf = string | boolean | Numeric | readonly unknown[];

/** Paths are followed this many names deep, so that a recursive type ends. */
type MaxDepth = 6;

export type Simplify<T> = { [Name in keyof T]: T[Name] } & {};

/** The named fields, without the index signature of a row that may hold anything. */
export type Named<R> = { [Name in keyof R as string extends Name ? never : Name]: R[Name] };

/** Every name and dotted path in `R`, or in any member if it is a union. */
export type Path<R, Depth extends unknown[] = []> = Depth['length'] extends MaxDepth
  ? string
  : unknown extends R
    ? string
    : R extends Leaf | null | undefined
      ? never
      : string extends keyof R
        ? string
        : { [Name in keyof R & string]: Name | `${Name}.${Path<R[Name], [...Depth, 0]>}` }[keyof R & string];

/** The type at a path. Missing reads as null. */
export type At<R, P extends string> = unknown extends R
  ? Value
  : R extends Leaf | null | undefined
    ? null
    : P extends keyof Named<R>
      ? Exclude<Named<R>[P], undefined> | (undefined extends Named<R>[P] ? null : never)
      : P extends `${infer Head extends keyof Named<R> & string}.${infer Rest}`
        ? At<Named<R>[Head], Rest>
        : string extends keyof R
          ? P extends `${string}.${string}`
            ? Value
            : Exclude<R[string & keyof R], undefined> | null
          : null;

type MayBeNumber<T> = Value extends T ? true : [NonNullable<T>] extends [Numeric] ? true : false;

/** The paths in `R` that hold numbers. */
export type NumberPath<R> =
  Path<R> extends infer P extends string
    ? string extends P
      ? string
      : P extends unknown
        ? MayBeNumber<At<R, P>> extends true
          ? P
          : never
        : never
    : never;

/** Refuses a field that is known not to hold numbers, in a row whose other fields are not known. */
export type IfNumber<R, P> = P extends string ? (MayBeNumber<At<R, P>> extends true ? P : never) : never;

type Beneath<P, Name> = P extends `${Name & string}.${infer Rest}` ? Rest : never;

/** `R` without these names and paths. */
export type Without<R, P> = [P] extends [never]
  ? R
  : R extends Leaf | null | undefined
    ? R
    : { [Name in keyof R as Name extends P ? never : Name]: Without<R[Name], Beneath<Exclude<P, keyof R>, Name>> };

/** `R` with the fields of `Added`, which replace those of the same names. */
export type Assign<R, Added> = R extends unknown
  ? Simplify<{ [Name in keyof R as Name extends keyof Added ? never : Name]: R[Name] } & Added>
  : never;

export interface DeclaredTypes {
  string: string;
  number: number;
  decimal: Decimal;
  boolean: boolean;
  time: number;
}

type Declarations = Record<string, keyof DeclaredTypes>;

type DeclaredBeneath<Fields, Name> = { [P in keyof Fields as Beneath<P, Name>]: Fields[P] };

/** An event's type once `fields` has converted some of its values. */
export type Converted<Event, Fields> = [keyof Fields] extends [never]
  ? Event
  : Event extends Leaf | null | undefined
    ? Event
    : {
        [Name in keyof Event]: Name extends keyof Fields
          ? DeclaredTypes[Fields[Name] & keyof DeclaredTypes] | Extract<Event[Name], null | undefined>
          : Converted<Event[Name], DeclaredBeneath<Fields, Name>>;
      };

type HeadOf<P> = P extends `${infer Head}.${string}` ? Head : P;

/** The row that `fields` alone describes. With no fields, it may hold anything. */
export type Declared<Fields> = [keyof Fields] extends [never]
  ? Row
  : {
      [Name in HeadOf<keyof Fields> & string]: Name extends keyof Fields
        ? Fields extends Declarations
          ? DeclaredTypes[Fields[Name]]
          : never
        : Declared<DeclaredBeneath<Fields, Name>>;
    };
