const SLOTS = 4096;
const LONGEST_CACHED = 96;
const cache: string[] = new Array(SLOTS).fill('');

/** Decodes UTF-8. Short ASCII text that repeats, as most filtered fields do, costs no new string. */
export function cachedText(bytes: Buffer, start: number, end: number): string {
  const length = end - start;
  if (length > LONGEST_CACHED) return bytes.toString('utf8', start, end);
  let hash = length;
  for (let at = start; at < end; at++) hash = Math.imul(hash ^ bytes[at], 0x01000193);
  const slot = (hash ^ (hash >>> 15)) & (SLOTS - 1);
  const known = cache[slot];
  if (known.length === length) {
    let same = 0;
    while (same < length && known.charCodeAt(same) === bytes[start + same]) same++;
    if (same === length) return known;
  }
  const text = bytes.toString('utf8', start, end);
  if (text.length === length) cache[slot] = text;
  return text;
}

const meanings = new Map<string, string>();

/** The text of a valid JSON string, given with its quotes. */
export function unescaped(bytes: Buffer, start: number, end: number): string {
  const literal = cachedText(bytes, start, end);
  if (literal.length > LONGEST_CACHED) return JSON.parse(literal);
  let text = meanings.get(literal);
  if (text === undefined) {
    if (meanings.size === SLOTS) meanings.clear();
    text = JSON.parse(literal) as string;
    meanings.set(literal, text);
  }
  return text;
}
