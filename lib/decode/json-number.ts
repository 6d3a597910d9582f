import { MINUS } from './bytes.ts';

const POWERS_OF_TEN = Float64Array.from({ length: 20 }, (_, exponent) => Number(`1e${exponent}`));

/**
 * The value of one to fifteen digits, or -1 if any of the bytes is no digit. It reads four at a time, and is kept short
 * so that V8 inlines it beside the scanners' other helpers.
 */
export function readWhole(view: DataView, start: number, end: number): number {
  let value = 0;
  let strays = 0;
  for (let at = start, spare = (start - end) & 3; at < end; at = (at + 4 - spare) | 0, spare = 0) {
    const digits = (view.getInt32(at, true) ^ 0x30303030) << (spare << 3);
    const pairs = (Math.imul(digits, 2561) >> 8) & 0x00ff00ff;
    strays |= (digits + 0x76767676) | digits;
    value = value * 10_000 + (Math.imul(pairs, 6_553_601) >>> 16);
  }
  return strays & 0x80808080 ? -1 : value;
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
