import { gunzipSync } from 'node:zlib';
import { BadValueError, messageOf } from '../core/errors.ts';
import { LIMITS } from '../core/limits.ts';
import type { SourcePlan } from '../flow/plan.ts';
import { ByteSink } from './byte-sink.ts';
import { CLOSE_BRACE, NEWLINE, OPEN_BRACE, startsWith } from './bytes.ts';
import { writeLogEvents } from './cloudwatch-logs.ts';
import { GZIP_MAGIC, transcoderFor, withoutBom } from './encoding.ts';
import type { Input, Part } from './input.ts';
import { deaggregate } from './kpl.ts';
import { needsReframing, Reframer } from './reframe.ts';

/** Enough for gzip inside an aggregate inside gzip, and one more. */
const MOST_LAYERS = 4;
/** The first bytes of an aggregate and of byte-order marks are all at least this. */
const LEAST_MARK = 0xef;
const TOO_LARGE = `it unpacks to more than the limit of ${LIMITS.unpackedRecordBytes} bytes`;

/** Turns Kinesis records into one input, a part for each record. */
export class RecordUnpacker {
  private readonly sink = new ByteSink();
  private parts: Part[] = [];
  /** How many more bytes the current record may unpack to. */
  private allowance = 0;

  constructor(private readonly source: SourcePlan) {}

  /** The bytes that `take` would give. */
  get size(): number {
    return this.sink.length;
  }

  add(base64: string, arrival: number): void {
    const { sink } = this;
    const start = sink.length;
    sink.reserve(base64.length);
    sink.length += sink.bytes.write(base64, start, 'base64');
    const fault = this.isPlain(start) ? this.lineFault(start) : this.unpackFrom(start);
    if (fault === undefined) sink.endLine(start);
    else sink.bytes[sink.length++] = NEWLINE;
    if (sink.length > start) this.parts.push({ end: sink.length, arrival, lane: '', line: undefined, fault });
  }

  /** The input's bytes are overwritten by the next `add`. */
  take(lane: string, firstLine: number): Input {
    const { parts, sink } = this;
    for (const part of parts) part.lane = lane;
    if (parts.length > 0) parts[0].line = firstLine;
    sink.reserve(0);
    sink.length = 0;
    this.parts = [];
    return { bytes: sink.bytes, parts };
  }

  /** Whether the record that was just written is already lines of UTF-8. */
  private isPlain(start: number): boolean {
    const { format, encoding } = this.source;
    const { bytes, length } = this.sink;
    if (encoding !== undefined || format === 'cloudwatchLogs') return false;
    const first = bytes[start];
    if (format === 'csv') return first !== GZIP_MAGIC[0] && first < LEAST_MARK;
    if (first !== OPEN_BRACE) return false;
    bytes[length] = NEWLINE;
    return bytes[bytes.indexOf(NEWLINE, start) - 1] === CLOSE_BRACE;
  }

  private lineFault(start: number): string | undefined {
    const { bytes, length } = this.sink;
    // A line takes two bytes or is blank, so a smaller record needs no counting.
    if (length - start <= LIMITS.recordLines * 2) return undefined;
    let lines = 0;
    for (let at = start; at < length && lines <= LIMITS.recordLines; lines++)
      at = bytes.indexOf(NEWLINE, at) + 1 || length;
    return lines > LIMITS.recordLines ? `it holds more than the limit of ${LIMITS.recordLines} lines` : undefined;
  }

  /** Replaces the record with its events, or leaves it as it came and returns the reason. */
  private unpackFrom(start: number): string | undefined {
    const { sink } = this;
    const record = Buffer.from(sink.bytes.subarray(start, sink.length));
    sink.length = start;
    this.allowance = LIMITS.unpackedRecordBytes;
    try {
      this.unpack(record, 0, start);
      const fault = this.lineFault(start);
      if (fault !== undefined) throw new BadValueError(fault);
      return undefined;
    } catch (error) {
      if (!(error instanceof BadValueError)) throw error;
      sink.length = start;
      sink.append(record);
      return `the record cannot be unpacked: ${error.message}`;
    }
  }

  private unpack(bytes: Buffer, layer: number, start: number): void {
    if (layer > MOST_LAYERS) throw new BadValueError(`it is packed more than ${MOST_LAYERS} times over`);
    const inner = startsWith(bytes, GZIP_MAGIC) ? [this.gunzip(bytes)] : deaggregate(bytes);
    if (inner) for (const record of inner) this.unpack(record, layer + 1, start);
    else if (bytes.length > 0)
      this.writeEvents(transcoderFor(bytes, this.source.encoding)?.(bytes, true) ?? withoutBom(bytes));
    // The newline after the last event is not the record's own.
    if (this.sink.length - start > LIMITS.unpackedRecordBytes + 1) throw new BadValueError(TOO_LARGE);
  }

  private gunzip(bytes: Buffer): Buffer {
    try {
      const unpacked = gunzipSync(bytes, { maxOutputLength: Math.max(this.allowance, 1) });
      this.allowance -= unpacked.length;
      return unpacked;
    } catch (error) {
      throw new BadValueError(error instanceof RangeError ? TOO_LARGE : `its gzip is damaged (${messageOf(error)})`);
    }
  }

  private writeEvents(text: Buffer): void {
    const { sink, source } = this;
    const start = sink.length;
    if (source.format === 'cloudwatchLogs') {
      writeLogEvents(text, sink);
    } else if (source.format === 'json' && !isOneLineObject(text) && needsReframing(text)) {
      const reframer = new Reframer();
      reframer.write(text, sink);
      if (reframer.unclosed) throw new BadValueError('its JSON array has no closing bracket');
    } else {
      sink.append(text);
    }
    sink.endLine(start);
  }
}

function isOneLineObject(text: Buffer): boolean {
  const newline = text.indexOf(NEWLINE);
  return text[0] === OPEN_BRACE && text[(newline < 0 ? text.length : newline) - 1] === CLOSE_BRACE;
}
