// What a column holds for one row. This file has no imports, so that bundlers inline these.

export const MISSING = 0;
export const NULL = 1;
/** In `numbers`. A scanner also gives the span of its digits. */
export const NUMBER = 2;
/** UTF-8 in `bytes`, from `starts` to `ends`, with nothing to unescape. */
export const TEXT = 3;
/** In `values`: any value that is neither null nor a `number`. */
export const BOXED = 4;
