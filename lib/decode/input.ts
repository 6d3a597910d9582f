/** Scanners read several bytes at a time, so `Input.bytes` goes on this far past the last part. */
export const PADDING = 16;

/** A stretch of an input that arrived together: a Kinesis record, or a piece of a file. */
export interface Part {
  /** Where it ends, just after a newline. It starts where the part before it ends, or at 0. */
  end: number;
  /** Epoch milliseconds. It is also the event time under `ingestion` and `processing` time. */
  arrival: number;
  /** The source and shard, or the file. */
  lane: string;
  /** The number of its first line in the lane. Without it, numbering goes on from the part before. */
  line?: number;
  /** The part could not be unpacked for this reason. It is rejected whole, without its last newline. */
  fault?: string;
}

/** Whole events as UTF-8: one JSON object or CSV row a line. Nothing keeps `bytes` once it has been read. */
export interface Input {
  bytes: Buffer;
  parts: Part[];
}

export function inputOfText(text: string, part: Omit<Part, 'end'>): Input {
  const bytes = Buffer.from(`${text}\n${' '.repeat(PADDING)}`);
  return { bytes, parts: [{ ...part, end: bytes.length - PADDING }] };
}
