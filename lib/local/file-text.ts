import { BadValueError, InputError, messageOf } from '../core/errors.ts';
import { NEWLINE, RETURN, startsWith } from '../decode/bytes.ts';
import { GZIP_MAGIC, type Transcoder, transcoderFor, withoutBom } from '../decode/encoding.ts';
import { type Chunks, peek } from './file-chunks.ts';

const SIGNATURE_BYTES = 4;
const LINE_END_SAMPLE = 64 * 1024;
const NOT_TEXT: [signature: number[], advice: string][] = [
  [[0x50, 0x4b, 3, 4], 'a zip archive or an Excel workbook; unzip it, or save it as CSV'],
  [[0xd0, 0xcf, 0x11, 0xe0], 'an Excel workbook; save it as CSV'],
  [[0x28, 0xb5, 0x2f, 0xfd], 'compressed with zstd; decompress it, or use gzip'],
  [[0xff, 0xfe, 0, 0], 'UTF-32, which no `encoding` reads; save it as UTF-8'],
  [[0, 0, 0xfe, 0xff], 'UTF-32, which no `encoding` reads; save it as UTF-8'],
];

function refuseUnreadable(head: Buffer, encoding: string | undefined, name: string): void {
  const advice = NOT_TEXT.find(([signature]) => startsWith(head, signature))?.[1];
  if (advice) throw new InputError(`${name} is ${advice}.`);
  if (encoding === undefined && (head[0] === 0) !== (head[1] === 0) && (head[2] === 0 || head[3] === 0)) {
    throw new InputError(
      `${name} is not UTF-8. If it is UTF-16, set the source's \`encoding\` to utf-16le or utf-16be.`,
    );
  }
}

async function* gunzipped(chunks: Chunks, name: string): Chunks {
  const [{ createGunzip }, { pipeline }] = await Promise.all([import('node:zlib'), import('node:stream')]);
  async function* copies(): Chunks {
    for await (const chunk of chunks) yield Buffer.from(chunk);
  }
  try {
    // A failure of either stage comes out of the iteration, so the callback has nothing to do.
    yield* pipeline(copies, createGunzip({ chunkSize: 256 * 1024 }), () => {});
  } catch (error) {
    const damaged = (error as NodeJS.ErrnoException).code?.startsWith('Z_');
    throw damaged ? new InputError(`${name}: the gzip is damaged or cut short (${messageOf(error)}).`) : error;
  }
}

async function* transcoded(chunks: Chunks, transcode: Transcoder, name: string): Chunks {
  try {
    for await (const chunk of chunks) yield transcode(chunk, false);
    yield transcode(Buffer.alloc(0), true);
  } catch (error) {
    throw error instanceof BadValueError ? new InputError(`${name}: ${error.message}.`) : error;
  }
}

async function* withNewlines(chunks: Chunks): Chunks {
  for await (const chunk of chunks) yield chunk.map((byte) => (byte === RETURN ? NEWLINE : byte));
}

function endsLinesWithReturn(head: Buffer, isAll: boolean): boolean | undefined {
  const text = head.toString('latin1', 0, LINE_END_SAMPLE);
  const returns = text.match(isAll ? /\r(?![\r\n])/g : /\r[^\r\n]/g)?.length ?? 0;
  const newlines = text.match(/\n/g)?.length ?? 0;
  return returns || newlines || isAll ? returns > newlines : undefined;
}

/** A file's text as UTF-8 with no byte-order mark, its lines ended by newlines. */
export async function textOf(stream: Chunks, encoding: string | undefined, name: string): Promise<Chunks> {
  const signature = (head: Buffer, isAll: boolean): Buffer | undefined => {
    if (!isAll && !head.includes(NEWLINE)) return undefined;
    refuseUnreadable(head, encoding, name);
    return head;
  };
  let start = await peek(stream, SIGNATURE_BYTES, signature);
  if (startsWith(start.answer, GZIP_MAGIC))
    start = await peek(gunzipped(start.from(0), name), SIGNATURE_BYTES, signature);
  const head = start.answer;
  const transcode = transcoderFor(head, encoding);
  const text = transcode
    ? transcoded(start.from(0), transcode, name)
    : start.from(head.length - withoutBom(head).length);
  const lineEnds = await peek(text, LINE_END_SAMPLE, endsLinesWithReturn);
  return lineEnds.answer ? withNewlines(lineEnds.from(0)) : lineEnds.from(0);
}
