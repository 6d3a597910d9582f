import { viewOf } from './bytes.ts';

const SLOT_BITS = 14;
const SLOTS = 1 << SLOT_BITS;
const LONGEST_CACHED = 96;

/** Remembers what short runs of bytes decode to, so that text which repeats, as keys do, costs no new string. */
class TextCache {
  private readonly texts: string[] = new Array(SLOTS).fill('');
  private readonly lengths = new Int32Array(SLOTS);
  private readonly words = new Int32Array((SLOTS * LONGEST_CACHED) / 4);
  private bytes: Buffer = Buffer.alloc(0);
  private view = viewOf(this.bytes);

  constructor(private readonly decode: (text: string) => string) {}

  /** The bytes must go on for three past `end`. */
  get(bytes: Buffer, start: number, end: number): string {
    const length = end - start;
    if (length > LONGEST_CACHED || length === 0) return this.decode(bytes.toString('utf8', start, end));
    if (bytes !== this.bytes) {
      this.bytes = bytes;
      this.view = viewOf(bytes);
    }
    const { view, words } = this;
    const lastAt = start + ((length - 1) & ~3);
    const last = view.getInt32(lastAt, true) << ((-length & 3) << 3);
    let hash = Math.imul(last ^ (last >>> 15) ^ length, 0x85ebca6b);
    for (let at = start; at < lastAt; at += 4)
      hash = Math.imul(hash ^ (hash >>> 15) ^ view.getInt32(at, true), 0x9e3779b1);
    const slot = hash >>> (32 - SLOT_BITS);
    const first = slot * (LONGEST_CACHED / 4);

    // The slot takes these bytes in the same pass that compares them.
    let differences = (this.lengths[slot] ^ length) | (words[first] ^ last);
    for (let at = start, word = first + 1; at < lastAt; at += 4, word++) {
      const given = view.getInt32(at, true);
      differences |= words[word] ^ given;
      words[word] = given;
    }
    if (differences !== 0) {
      words[first] = last;
      this.lengths[slot] = length;
      this.texts[slot] = this.decode(bytes.toString('utf8', start, end));
    }
    return this.texts[slot];
  }
}

const plain = new TextCache((text) => text);
const literals = new TextCache(JSON.parse);

/** Decodes UTF-8. */
export function cachedText(bytes: Buffer, start: number, end: number): string {
  return plain.get(bytes, start, end);
}

/** The text of a valid JSON string, given with its quotes. */
export function unescaped(bytes: Buffer, start: number, end: number): string {
  return literals.get(bytes, start, end);
}
