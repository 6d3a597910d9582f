export const TAB = 9;
export const NEWLINE = 10;
export const RETURN = 13;
export const SPACE = 32;
export const QUOTE = 34;
export const PLUS = 43;
export const COMMA = 44;
export const MINUS = 45;
export const DOT = 46;
export const ZERO = 48;
export const COLON = 58;
export const OPEN_BRACKET = 91;
export const BACKSLASH = 92;
export const CLOSE_BRACKET = 93;
export const LOWER_E = 101;
export const OPEN_BRACE = 123;
export const CLOSE_BRACE = 125;

export function isDigit(byte: number): boolean {
  return (byte - ZERO) >>> 0 <= 9;
}

/** White space other than a newline. */
export function isBlank(byte: number): boolean {
  return byte === SPACE || byte === RETURN || byte === TAB;
}

export function startsWith(bytes: Uint8Array, prefix: readonly number[]): boolean {
  return prefix.every((byte, i) => bytes[i] === byte);
}

export function viewOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
}

/**
 * Copies a line of valid UTF-8 faster than a call into Node does. No eight bytes of it spell a NaN, which is the only
 * double that may change on the way.
 */
export function copyText(from: DataView, start: number, end: number, into: DataView, place: number): void {
  const shift = (place - start) | 0;
  const last = (end - 16) | 0;
  if (last < start) {
    for (let at = start; at < end; at++) into.setUint8(at + shift, from.getUint8(at));
    return;
  }
  for (let at = start | 0; ; at = Math.min((at + 16) | 0, last)) {
    into.setFloat64((at + shift) | 0, from.getFloat64(at, true), true);
    into.setFloat64((at + shift + 8) | 0, from.getFloat64((at + 8) | 0, true), true);
    if (at === last) return;
  }
}
