import { BadValueError } from '../core/errors.ts';
import { startsWith } from './bytes.ts';

export const UTF8_BOM = [0xef, 0xbb, 0xbf];
export const GZIP_MAGIC = [0x1f, 0x8b];

const MARKS: [bom: number[], encoding: string][] = [
  [UTF8_BOM, 'utf-8'],
  [[0xff, 0xfe], 'utf-16le'],
  [[0xfe, 0xff], 'utf-16be'],
];

/** Turns the next bytes into UTF-8. Throws a BadValueError for bytes that the encoding does not have. */
export type Transcoder = (bytes: Uint8Array, last: boolean) => Buffer;

/**
 * For text that starts with `head`: what its byte-order mark says, or else the source's `encoding`.
 * Undefined means UTF-8, which is read as it is and checked event by event.
 */
export function transcoderFor(head: Uint8Array, declared: string | undefined): Transcoder | undefined {
  const label = MARKS.find(([bom]) => startsWith(head, bom))?.[1] ?? declared;
  if (label === undefined) return undefined;
  const decoder = new TextDecoder(label, { fatal: true });
  if (decoder.encoding === 'utf-8') return undefined;
  return (bytes, last) => {
    try {
      // Some Node versions read windows-1252 as Latin-1 unless `stream` is set.
      return Buffer.from(decoder.decode(bytes, { stream: true }) + (last ? decoder.decode() : ''));
    } catch {
      throw new BadValueError(`the bytes are not valid ${decoder.encoding}; check the source's \`encoding\``);
    }
  };
}

export function withoutBom(bytes: Buffer): Buffer {
  return startsWith(bytes, UTF8_BOM) ? bytes.subarray(UTF8_BOM.length) : bytes;
}
