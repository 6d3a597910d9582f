type Numbers = Float64Array | Int32Array | Uint8Array;

/** The same array if it has `length` places, or else a longer copy whose new places hold `blank`. */
export function withRoom<Array extends Numbers>(array: Array, length: number, blank = 0): Array {
  return length <= array.length ? array : lengthened(array, length, blank);
}

function lengthened<Array extends Numbers>(array: Array, length: number, blank: number): Array {
  const longer = new (array.constructor as new (length: number) => Array)(Math.max(length, array.length * 2, 8));
  longer.set(array);
  if (blank !== 0) longer.fill(blank, array.length);
  return longer;
}
