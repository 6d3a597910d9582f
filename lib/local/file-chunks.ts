import { closeSync, createReadStream, openSync, readSync, statSync } from 'node:fs';
import { InputError } from '../core/errors.ts';
import { NEWLINE } from '../decode/bytes.ts';
import { PADDING } from '../decode/input.ts';

/** Small enough for the processor's cache, and large enough that the work between chunks counts for nothing. */
const CHUNK_BYTES = 2048 * 1024;

/** Bytes as they come. A chunk may be overwritten once the next is asked for. */
export type Chunks = AsyncIterable<Uint8Array>;

/** Reads a file into one reused buffer. Chunks end with a newline where they can, so they are scanned in place. */
export async function* fileChunks(path: string): Chunks {
  const stats = statSync(path);
  if (stats.isDirectory()) throw new InputError(`${path} is a directory; name the files in it.`);
  if (!stats.isFile()) return yield* createReadStream(path);
  const file = openSync(path, 'r');
  try {
    const buffer = Buffer.alloc(CHUNK_BYTES + PADDING);
    for (let position = 0; ; ) {
      const read = readSync(file, buffer, 0, CHUNK_BYTES, position);
      if (read === 0) return;
      const length = read < CHUNK_BYTES ? read : buffer.lastIndexOf(NEWLINE, read - 1) + 1 || read;
      position += length;
      yield buffer.subarray(0, length);
    }
  } finally {
    closeSync(file);
  }
}

export function asBuffer(chunk: Uint8Array): Buffer {
  return Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length);
}

/**
 * Reads only until `decide` has an answer, which it must have once it is told that it will see no more.
 * `from(n)` then gives all the bytes again, from the nth on.
 */
export async function peek<Answer>(
  chunks: Chunks,
  mostBytes: number,
  decide: (head: Buffer, isAll: boolean) => Answer | undefined,
): Promise<{ answer: Answer; from(offset: number): Chunks }> {
  const iterator = chunks[Symbol.asyncIterator]();
  let head = Buffer.alloc(0);
  let ended = false;
  async function* from(offset: number): Chunks {
    try {
      if (offset < head.length) yield head.subarray(offset);
      if (!ended) yield* { [Symbol.asyncIterator]: () => iterator };
    } finally {
      await iterator.return?.();
    }
  }
  try {
    for (;;) {
      const next = await iterator.next();
      if (next.done) ended = true;
      else head = Buffer.concat([head, next.value]);
      const answer = decide(head, ended || head.length >= mostBytes);
      if (answer !== undefined) return { answer, from };
    }
  } catch (error) {
    await iterator.return?.();
    throw error;
  }
}
