import { isUtf8 } from 'node:buffer';
import { LIMITS } from '../core/limits.ts';
import { BATCH_SIZE } from './column.ts';
import type { Input, Part } from './input.ts';
import { Lines, type Scanner } from './scanner.ts';

/** Cuts an input into scanned batches, and remembers which part each event came from. */
export class Decoder {
  readonly lines = new Lines();
  private input: Input = { bytes: Buffer.alloc(0), parts: [] };
  private readonly partIndexes = new Int32Array(BATCH_SIZE);
  readonly arrivals = new Float64Array(BATCH_SIZE);

  constructor(private readonly scanner: Scanner) {}

  /** Yields once per batch, with the scanner's columns filled. */
  *batches(input: Input): Iterable<void> {
    const { lines, scanner, partIndexes, arrivals } = this;
    const { bytes, parts } = input;
    this.input = input;
    let index = 0;
    let at = 0;
    lines.nextLine = parts[0]?.line ?? lines.nextLine;
    while (index < parts.length) {
      const start = at;
      lines.count = 0;
      lines.faults.clear();
      scanner.begin(bytes);
      while (index < parts.length && lines.count < BATCH_SIZE) {
        const part = parts[index];
        const first = lines.count;
        at = part.fault === undefined ? scanner.scan(lines, at, part.end) : this.refuse(at, part, part.fault);
        for (let i = first; i < lines.count; i++) {
          partIndexes[i] = index;
          arrivals[i] = part.arrival;
        }
        if (at >= part.end && ++index < parts.length) lines.nextLine = parts[index].line ?? lines.nextLine;
      }
      scanner.finish(lines);
      if (at - start > LIMITS.eventBytes || !isUtf8(bytes.subarray(start, at))) this.checkEachEvent();
      yield;
    }
  }

  get bytes(): Buffer {
    return this.input.bytes;
  }

  partOf(i: number): Part {
    return this.input.parts[this.partIndexes[i]];
  }

  /** Valid until the input is reused. */
  bytesOf(i: number): Buffer {
    return this.input.bytes.subarray(this.lines.starts[i], this.lines.ends[i]);
  }

  textOf(i: number): string {
    return this.input.bytes.toString('utf8', this.lines.starts[i], this.lines.ends[i]);
  }

  private refuse(start: number, part: Part, reason: string): number {
    const lines = this.lines;
    lines.faults.set(lines.count, reason);
    lines.starts[lines.count] = start;
    lines.ends[lines.count] = part.end - 1;
    lines.numbers[lines.count++] = lines.nextLine++;
    return part.end;
  }

  private checkEachEvent(): void {
    for (let i = 0; i < this.lines.count; i++) {
      if (this.partOf(i).fault !== undefined) continue;
      const event = this.bytesOf(i);
      if (event.length > LIMITS.eventBytes) {
        this.lines.faults.set(i, `larger than the limit of ${LIMITS.eventBytes / 2 ** 20} MiB for one event`);
      } else if (!isUtf8(event)) {
        this.lines.faults.set(i, 'not valid UTF-8; if the events use another encoding, set `encoding` on the source');
      }
    }
  }
}
