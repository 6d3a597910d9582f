// Each function takes a position and returns the one after its token, or -1 if that is not valid JSON.
// A newline ends every input, and stops each loop.

const QUOTE = 34;
const BACKSLASH = 92;
const HIGH_BITS = 0x80808080 | 0;
const SIMPLE_ESCAPES = new Uint8Array(256);
for (const letter of '"\\/bfnrt') SIMPLE_ESCAPES[letter.charCodeAt(0)] = 1;

export function isSpace(byte: number): boolean {
  return byte === 32 || byte === 9 || byte === 13;
}

export function skipSpace(bytes: Buffer, from: number): number {
  let at = from;
  while (isSpace(bytes[at])) at++;
  return at;
}

function firstMarkedByte(marks: number): number {
  return (31 - Math.clz32(marks & -marks)) >> 3;
}

/** The position of the next quote, backslash or control character. */
export function skipPlainText(view: DataView, from: number): number {
  for (let at = from; ; at += 4) {
    const word = view.getInt32(at, true);
    const marks = (((word ^ 0x02020202) - 0x21212121) | ((word ^ 0x5c5c5c5c) - 0x01010101)) & ~word & HIGH_BITS;
    if (marks !== 0) return at + firstMarkedByte(marks);
  }
}

function isHex(byte: number): boolean {
  return (byte - 48) >>> 0 < 10 || ((byte | 32) - 97) >>> 0 < 6;
}

/** From inside a string to after its closing quote. */
export function skipString(bytes: Buffer, view: DataView, from: number): number {
  let at = skipPlainText(view, from);
  while (bytes[at] === BACKSLASH) {
    if (SIMPLE_ESCAPES[bytes[at + 1]]) at += 2;
    else if (bytes[at + 1] !== 117) return -1;
    else if (isHex(bytes[at + 2]) && isHex(bytes[at + 3]) && isHex(bytes[at + 4]) && isHex(bytes[at + 5])) at += 6;
    else return -1;
    at = skipPlainText(view, at);
  }
  return bytes[at] === QUOTE ? at + 1 : -1;
}

/** The position of the next byte that is no digit. */
export function skipDigits(view: DataView, from: number): number {
  for (let at = from; ; at += 4) {
    const word = view.getInt32(at, true);
    const marks = (((word ^ 0x30303030) + 0x76767676) | word) & HIGH_BITS;
    if (marks !== 0) return at + firstMarkedByte(marks);
  }
}

/** From a number's decimal point to after its digits. */
export function skipFraction(view: DataView, point: number): number {
  const end = skipDigits(view, point + 1);
  return end === point + 1 ? -1 : end;
}

/** From a number's `e` to after its digits. */
export function skipExponent(bytes: Buffer, view: DataView, letter: number): number {
  const digits = bytes[letter + 1] === 43 || bytes[letter + 1] === 45 ? letter + 2 : letter + 1;
  const end = skipDigits(view, digits);
  return end === digits ? -1 : end;
}
