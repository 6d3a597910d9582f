import { BadValueError, InputError } from '../core/errors.ts';
import { ByteSink } from '../decode/byte-sink.ts';
import { NEWLINE } from '../decode/bytes.ts';
import { writeLogEvents } from '../decode/cloudwatch-logs.ts';
import { FRAMING_SAMPLE, needsReframing, Reframer } from '../decode/reframe.ts';
import { type Chunks, peek } from './file-chunks.ts';
import type { Piece } from './file-pieces.ts';

/** A first line that is whole, or no JSON at all, or else a second line. */
const SHOWS_ITS_SHAPE = /^\s*(?:[^\s[{]|\S[^\n]*(?:\}[ \t\r]*\n|\n\s*\S))/;
const CSV_NAME = /\.[ct]sv(?:\.gz)?$/i;

export async function* reframed(text: Chunks, name: string): Chunks {
  const reframer = new Reframer();
  const sink = new ByteSink();
  for await (const chunk of text) {
    sink.length = 0;
    reframer.write(chunk, sink);
    yield sink.written();
  }
  if (reframer.unclosed) throw new InputError(`${name}: the JSON array has no closing bracket. Is the file cut short?`);
}

/** JSON text as one event a line, whether it came so, as an array or pretty-printed. */
export async function jsonLinesOf(text: Chunks, name: string): Promise<Chunks> {
  const shape = await peek(text, FRAMING_SAMPLE, (head, isAll) => {
    const start = head.toString('latin1', 0, FRAMING_SAMPLE);
    if (CSV_NAME.test(name) && /^\s*[^\s[{]/.test(start)) {
      throw new InputError(`${name} is not JSON. For CSV, give the source \`format: csv\`.`);
    }
    return isAll || SHOWS_ITS_SHAPE.test(start) ? needsReframing(head) : undefined;
  });
  return shape.answer ? reframed(shape.from(0), name) : shape.from(0);
}

/** Turns CloudWatch Logs messages, one a line, into their log events. */
export async function* logEventsOf(messages: AsyncIterable<Piece>): AsyncIterable<Piece> {
  const sink = new ByteSink();
  for await (const piece of messages) {
    if (piece.fault) yield piece;
    for (let at = 0; at < piece.end && !piece.fault; ) {
      const message = piece.bytes.subarray(at, piece.bytes.indexOf(NEWLINE, at) + 1);
      at += message.length;
      sink.length = 0;
      try {
        if (message.length > 1) writeLogEvents(message, sink);
      } catch (error) {
        if (!(error instanceof BadValueError)) throw error;
        sink.length = 0;
        sink.append(message);
        yield { bytes: sink.bytes, end: sink.length, fault: error.message };
        continue;
      }
      if (sink.length > 0) yield { bytes: sink.bytes, end: sink.length };
    }
  }
}
