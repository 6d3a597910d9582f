import { isUtf8 } from 'node:buffer';
import { LIMITS } from '../core/limits.ts';
import { viewOf } from './bytes.ts';
import { BATCH_SIZE } from './column.ts';
import type { Input, Part } from './input.ts';
import { Lines, type Scanner } from './scanner.ts';

/** Cuts an input into scanned batches, and remembers which part each event came from. */
export class Decoder {
  readonly lines = new Lines();
  private input: Input = { bytes: Buffer.alloc(0), parts: [] };
  view = viewOf(this.input.bytes);
  private part = 0;
  private position = 0;
  private readonly partIndexes = new Int32Array(BATCH_SIZE);
  readonly arrivals = new Float64Array(BATCH_SIZE);

  constructor(private readonly scanner: Scanner) {}

  /** Yields once per batch, with the scanner's columns filled. */
  *batches(input: Input): Iterable<void> {
    this.input = input;
    this.view = viewOf(input.bytes);
    this.part = 0;
    this.position = 0;
    this.lines.nextLine = input.parts[0]?.line ?? this.lines.nextLine;
    while (this.part < input.parts.length) yield this.scanBatch();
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

  private scanBatch(): void {
    const { lines, scanner, partIndexes, arrivals, position: start } = this;
    const { bytes, parts } = this.input;
    let index = this.part;
    let at = start;
    lines.count = 0;
    lines.faults.clear();
    scanner.begin(bytes);
    while (index < parts.length && lines.count < BATCH_SIZE) {
      const part = parts[index];
      const first = lines.count;
      at = part.fault === undefined ? scanner.scan(lines, at, part.end) : this.refuse(at, part, part.fault);
      if (lines.count === first + 1) {
        partIndexes[first] = index;
        arrivals[first] = part.arrival;
      } else {
        partIndexes.fill(index, first, lines.count);
        arrivals.fill(part.arrival, first, lines.count);
      }
      if (at >= part.end && ++index < parts.length) lines.nextLine = parts[index].line ?? lines.nextLine;
    }
    this.part = index;
    this.position = at;
    scanner.finish(lines);
    if (at - start > LIMITS.eventBytes || !isUtf8(bytes.subarray(start, at))) this.checkEachEvent();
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
