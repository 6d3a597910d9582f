import { MINUS } from './bytes.ts';

const POWERS_OF_TEN = Float64Array.from({ length: 20 }, (_, exponent) => Number(`1e${exponent}`));

/** The value of four digits, one to a byte and the first in the lowest. */
function fourDigits(digits: number): number {
  const pairs = (Math.imul(digits, 10) + (digits >> 8)) & 0x00ff00ff;
  return (Math.imul(pairs, 100) + (pairs >> 16)) & 0xffff;
}

/** The value of one to fifteen digits, or -1 if any of the bytes is no digit. */
export function readWhole(view: DataView, start: number, end: number): number {
  const spare = (start - end) & 3;
  let digits = (view.getInt32(start, true) ^ 0x30303030) << (spare << 3);
  let strays = (digits + 0x76767676) | digits;
  let value = fourDigits(digits);
  for (let at = (start + 4 - spare) | 0; at < end; at = (at + 4) | 0) {
    digits = view.getInt32(at, true) ^ 0x30303030;
    strays |= (digits + 0x76767676) | digits;
    value = value * 10_000 + fourDigits(digits);
  }
  return (strays & 0x80808080) === 0 ? value : -1;
}

/**
 * The double nearest to a number without exponent, whose whole digits end at `point`. NaN if it has too many digits
 * to be rounded here.
 */
export function readPlain(view: DataView, start: number, point: number, end: number): number {
  const first = view.getUint8(start) === MINUS ? start + 1 : start;
  const places = Math.max(end - point - 1, 0);
  const length = point - first + places;
  if (length > (places >= 4 ? 19 : 15)) return Number.NaN;
  const exactEnd = length > 15 ? end - 4 : end;
  let digits = readWhole(view, first, point);
  if (exactEnd > point + 1)
    digits = digits * POWERS_OF_TEN[exactEnd - point - 1] + readWhole(view, point + 1, exactEnd);
  // One division of two exact doubles rounds correctly.
  const magnitude =
    exactEnd === end
      ? digits / POWERS_OF_TEN[places]
      : longQuotient(digits, readWhole(view, exactEnd, end), POWERS_OF_TEN[places]);
  return first > start ? -magnitude : magnitude;
}

/** `(high * 10,000 + low) / divisor`, rounded once: what each step rounds away is carried along. */
function longQuotient(high: number, low: number, divisor: number): number {
  const dividend = high * 10_000;
  const quotient = (dividend + low) / divisor;
  const back = quotient * divisor;
  const remainder =
    dividend - back - productError(quotient, divisor, back) + (productError(high, 10_000, dividend) + low);
  return quotient + remainder / divisor;
}

/** Dekker's exact `a * b - product`, from halves whose products need no rounding. */
function productError(a: number, b: number, product: number): number {
  const aHigh = upperHalf(a);
  const bHigh = upperHalf(b);
  return aHigh * bHigh - product + aHigh * (b - bHigh) + (a - aHigh) * bHigh + (a - aHigh) * (b - bHigh);
}

function upperHalf(value: number): number {
  const scaled = value * 134_217_729;
  return scaled - (scaled - value);
}
