const MINUS = 45;
const DOT = 46;
const ZERO = 48;
const POWERS_OF_TEN = Float64Array.from({ length: 23 }, (_, exponent) => Number(`1e${exponent}`));

/** The double nearest to a valid JSON number. */
export function readDigits(bytes: Buffer, start: number, end: number): number {
  const negative = bytes[start] === MINUS;
  let digits = 0;
  let places = 0;
  let at = negative ? start + 1 : start;
  while (at < end) {
    // Nine digits fit an integer register, which multiplies several times faster than a double.
    const from = at;
    const stop = Math.min(end, at + 9);
    let group = 0;
    for (; at < stop; at++) {
      const digit = bytes[at] - ZERO;
      if (digit >>> 0 > 9) break;
      group = (Math.imul(group, 10) + digit) | 0;
    }
    digits = digits * POWERS_OF_TEN[at - from] + group;
    if (at === stop) continue;
    if (bytes[at] !== DOT) return Number(bytes.toString('latin1', start, end));
    places = end - ++at;
  }
  // One division of two exact doubles rounds correctly.
  if (digits > Number.MAX_SAFE_INTEGER || places > 22) return Number(bytes.toString('latin1', start, end));
  const magnitude = places ? digits / POWERS_OF_TEN[places] : digits;
  return negative ? -magnitude : magnitude;
}
