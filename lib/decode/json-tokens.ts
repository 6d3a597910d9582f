// Each function takes a position and returns the one after its token, or -1 if that is not valid JSON.
// A newline ends every input, and stops each loop.

import { BACKSLASH, isBlank, MINUS, PLUS, QUOTE } from './bytes.ts';

const setOf = (letters: string): Uint8Array =>
  Uint8Array.from({ length: 256 }, (_, byte) => Number(letters.includes(String.fromCharCode(byte))));
const SIMPLE_ESCAPES = setOf('"\\/bfnrt');
const HEX_DIGITS = setOf('0123456789abcdefABCDEF');

export function skipSpace(view: DataView, from: number): number {
  let at = from;
  while (isBlank(view.getUint8(at))) at++;
  return at;
}

/** The position of the next quote, backslash or control character. */
export function skipPlainText(view: DataView, from: number): number {
  for (let at = from; ; at = (at + 4) | 0) {
    const word = view.getInt32(at, true);
    const marks = (((word ^ 0x02020202) - 0x21212121) | ((word ^ 0x5c5c5c5c) - 0x01010101)) & ~word & 0x80808080;
    if (marks !== 0) return (at + ((31 - Math.clz32(marks & -marks)) >> 3)) | 0;
  }
}

const isHex = (view: DataView, at: number): boolean => HEX_DIGITS[view.getUint8(at)] === 1;

/** From inside a string to after its closing quote. */
export function skipString(view: DataView, from: number): number {
  let at = skipPlainText(view, from);
  while (view.getUint8(at) === BACKSLASH) {
    if (SIMPLE_ESCAPES[view.getUint8(at + 1)]) at += 2;
    else if (view.getUint8(at + 1) !== 117) return -1;
    else if (isHex(view, at + 2) && isHex(view, at + 3) && isHex(view, at + 4) && isHex(view, at + 5)) at += 6;
    else return -1;
    at = skipPlainText(view, at);
  }
  return view.getUint8(at) === QUOTE ? at + 1 : -1;
}

/** The position of the next byte that is no digit. */
export function skipDigits(view: DataView, from: number): number {
  for (let at = from; ; at = (at + 4) | 0) {
    const word = view.getInt32(at, true);
    const marks = (((word ^ 0x30303030) + 0x76767676) | word) & 0x80808080;
    if (marks !== 0) return (at + ((31 - Math.clz32(marks & -marks)) >> 3)) | 0;
  }
}

/** From a number's decimal point to after its digits. */
export function skipFraction(view: DataView, point: number): number {
  const end = skipDigits(view, point + 1);
  return end === point + 1 ? -1 : end;
}

/** From a number's `e` to after its digits. */
export function skipExponent(view: DataView, letter: number): number {
  const digits = view.getUint8(letter + 1) === PLUS || view.getUint8(letter + 1) === MINUS ? letter + 2 : letter + 1;
  const end = skipDigits(view, digits);
  return end === digits ? -1 : end;
}
