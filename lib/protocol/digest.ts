/** A 51-bit hash, to notice that text has changed without keeping it. Stored, so it must never change. */
export function digest(text: string): number {
  let [high, low] = [0x811c9dc5 | 0, text.length];
  for (let at = 0; at < text.length; at++) {
    high = Math.imul(high ^ text.charCodeAt(at), 0x01000193);
    low = Math.imul(low + text.charCodeAt(at), 0x9e3779b1);
    low ^= low >>> 15;
  }
  return (high >>> 13) * 2 ** 32 + (low >>> 0);
}
