import type { Decimal, Value } from '../../core/values.ts';
import type { At, Path } from './paths.ts';

// The compiler reads an expression just far enough to check its field names and to tell its type.

type Chars<Text extends string> = Text extends `${infer Char}${infer Rest}` ? Char | Chars<Rest> : never;
type Sign = Chars<'+-*/%<>=!&|?:,'>;
type Space = ' ' | '\n' | '\t' | '\r';
type Digit = Chars<'0123456789'>;

/** A field, a literal, a sign, or brackets with the word before them and the tokens inside. */
type Token = { field: string } | { literal: unknown } | Sign | '??' | 'in' | Group;
interface Group {
  word: string;
  bracket: string;
  inside: Token[];
}
interface Open {
  before: Token[];
  word: string;
  bracket: string;
}

type WordToken<Word extends string> = Word extends ''
  ? []
  : Word extends 'in'
    ? ['in']
    : Word extends 'true' | 'false'
      ? [{ literal: boolean }]
      : Word extends 'null'
        ? [{ literal: null }]
        : Word extends `${Digit | `.${Digit}`}${string}`
          ? [{ literal: number }]
          : Word extends `.${string}`
            ? [{ literal: Value }]
            : [{ field: Word }];

type AfterQuote<Text, Quote extends string> = Text extends `${infer Inside}${Quote}${infer Rest}`
  ? Inside extends `${string}\\`
    ? Inside extends `${string}\\\\`
      ? Rest
      : AfterQuote<Rest, Quote>
    : Rest
  : '';

/** The compiler stops at 1,000 steps. Past this, an expression is left to `tidemark check`. */
type MaxSteps = 800;

type Scan<
  Text extends string,
  Word extends string = '',
  Done extends Token[] = [],
  Stack extends Open[] = [],
  Steps extends 0[] = [],
> = Steps['length'] extends MaxSteps
  ? []
  : Text extends `${infer Char}${infer Rest}`
    ? Char extends '"' | "'"
      ? Scan<AfterQuote<Rest, Char>, '', [...Done, { literal: string }], Stack, [...Steps, 0]>
      : Text extends `\`${infer Name}\`${infer After}`
        ? Scan<After, Name extends `${Digit}${string}` ? '.' : Name, Done, Stack, [...Steps, 0]>
        : Char extends '(' | '['
          ? Scan<Rest, '', [], [{ before: Done; word: Word; bracket: Char }, ...Stack], [...Steps, 0]>
          : Char extends ')' | ']'
            ? Stack extends [infer Top extends Open, ...infer Outer extends Open[]]
              ? Scan<Rest, '', Closed<Top, [...Done, ...WordToken<Word>]>, Outer, [...Steps, 0]>
              : []
            : Text extends `??${infer After}`
              ? Scan<After, '', [...Done, ...WordToken<Word>, '??'], Stack, [...Steps, 0]>
              : Text extends `?.${infer After}`
                ? Scan<After, `${Word}.`, Done, Stack, [...Steps, 0]>
                : Char extends Sign | Space
                  ? Scan<Rest, '', [...Done, ...WordToken<Word>, ...SignToken<Char>], Stack, [...Steps, 0]>
                  : Scan<Rest, `${Word}${Char}`, Done, Stack, [...Steps, 0]>
    : [...Done, ...WordToken<Word>];

type SignToken<Char> = Char extends Sign ? [Char] : [];

/** The word before a round bracket is a function, and the one before a square bracket a field or `in`. */
type Closed<Top extends Open, Inside extends Token[]> = Top['bracket'] extends '('
  ? [...Top['before'], { word: Top['word']; bracket: '('; inside: Inside }]
  : [...Top['before'], ...WordToken<Top['word']>, { word: ''; bracket: '['; inside: Inside }];

type FieldsIn<T> = T extends { field: infer Name }
  ? Name
  : T extends { inside: infer Inside extends unknown[] }
    ? FieldsIn<Inside[number]>
    : never;

/** The expression itself if `R` has every field that it names, and otherwise a message that the compiler shows. */
export type Checked<R, Source> = Source extends string
  ? Exclude<FieldsIn<Scan<Source>[number]>, Path<R>> extends infer Unknown extends string
    ? [Unknown] extends [never]
      ? Source
      : `no such field: ${Unknown}`
    : never
  : Source;

type Split<Tokens, By, Part extends unknown[] = []> = Tokens extends [infer First, ...infer Rest]
  ? First extends By
    ? [Part, ...Split<Rest, By>]
    : Split<Rest, By, [...Part, First]>
  : [Part];

/** The parts of `a ? b : c ? d : e` that may be its value. */
type Branches<Tokens, Part extends unknown[] = []> = Tokens extends [infer First, ...infer Rest]
  ? First extends '?'
    ? Branches<Rest>
    : First extends ':'
      ? Part | Branches<Rest>
      : Branches<Rest, [...Part, First]>
  : Part;

type Has<Tokens extends unknown[], Wanted> = [Extract<Tokens[number], Wanted>] extends [never] ? false : true;
type NullIn<T> = null extends T ? null : never;
type NumberFrom<T> = (Value extends T ? number : Decimal extends T ? Decimal : number) | NullIn<T>;
type EachResult<R, Parts> = Parts extends unknown[] ? Evaluate<R, Parts[number]> : never;

type FirstPresent<R, Parts> = Parts extends [infer Only]
  ? Evaluate<R, Only>
  : Parts extends [infer First, ...infer Rest]
    ? NonNullable<Evaluate<R, First>> | FirstPresent<R, Rest>
    : Value;

export type FunctionsByResult = {
  exact: 'abs' | 'floor' | 'ceil' | 'trunc' | 'round' | 'pow';
  number:
    | ('sign' | 'sqrt' | 'exp' | 'ln' | 'log10' | 'number' | 'length' | 'indexOf' | 'duration' | 'time')
    | ('year' | 'month' | 'day' | 'dayOfWeek' | 'hour' | 'minute' | 'second');
  string:
    | ('text' | 'lower' | 'upper' | 'trim' | 'concat' | 'substring' | 'replace' | 'padStart' | 'padEnd')
    | ('isoTime' | 'date');
  boolean: 'boolean' | 'contains' | 'startsWith' | 'endsWith' | 'like';
};

type CallResult<R, Name, Args, Given = EachResult<R, Args>> = Name extends ''
  ? Given
  : Name extends FunctionsByResult['exact']
    ? NumberFrom<Given>
    : Name extends FunctionsByResult['number']
      ? number | NullIn<Given>
      : Name extends FunctionsByResult['string']
        ? string | NullIn<Given>
        : Name extends FunctionsByResult['boolean']
          ? boolean | NullIn<Given>
          : Name extends 'decimal'
            ? Decimal | NullIn<Given>
            : Name extends 'splitPart'
              ? string | null
              : Name extends 'coalesce'
                ? FirstPresent<R, Args>
                : Name extends 'min' | 'max'
                  ? Given
                  : Name extends 'nullIf'
                    ? Given | null
                    : Value;

type Operand<R, T> = T extends { field: infer Name extends string }
  ? At<R, Name>
  : T extends { literal: infer Type }
    ? Type
    : T extends { word: infer Name; bracket: '('; inside: infer Inside }
      ? CallResult<R, Name, Split<Inside, ','>>
      : T extends { bracket: '[' }
        ? Value
        : never;

/** `x == null` is never null, whatever `x` is. */
type WithoutNullTests<Tokens, Kept = never> = Tokens extends [unknown, '=' | '!', '=', { literal: null }, ...infer Rest]
  ? WithoutNullTests<Rest, Kept>
  : Tokens extends [infer First, ...infer Rest]
    ? WithoutNullTests<Rest, Kept | First>
    : Kept;

/** Goes by the operator that binds least. */
type Evaluate<R, Tokens> = Tokens extends [infer Only]
  ? Operand<R, Only>
  : Tokens extends unknown[]
    ? Has<Tokens, '?'> extends true
      ? Evaluate<R, Branches<Tokens>>
      : Has<Tokens, Chars<'<>=!&|'> | 'in'> extends true
        ? boolean | NullIn<Operand<R, Exclude<WithoutNullTests<Tokens>, { bracket: '[' }>>>
        : Has<Tokens, '??'> extends true
          ? FirstPresent<R, Split<Tokens, '??'>>
          : Has<Tokens, Chars<'+-*/%'>> extends true
            ? NumberFrom<Operand<R, Tokens[number]>> | (Has<Tokens, '/' | '%'> extends true ? null : never)
            : Value
    : never;

/** The type of an expression's value over rows of type `R`. */
export type Result<R, Source> = Source extends string
  ? Evaluate<R, Scan<Source>>
  : Source extends number
    ? number
    : Source extends boolean
      ? boolean
      : null;
