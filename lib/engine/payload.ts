import { compareOrder, type Order } from '../core/order.ts';
import { decode, encode, type Stored } from '../core/stored.ts';
import { ByteSink } from '../decode/byte-sink.ts';
import { NEWLINE } from '../decode/bytes.ts';
import type { Decoder } from '../decode/decoder.ts';
import { type Input, PADDING, type Part } from '../decode/input.ts';

/** `numbers` has three per event: its length, and the steps in arrival time and line from the event before. */
type WholeEvents = [lane: string, bytes: Uint8Array, numbers: number[], faults: [event: number, reason: string][]];

/** What a shard's batch leaves in its log. */
export type Payload = [partials: [stateKey: string, cells: Stored][], whole: WholeEvents | null];

/** Collects the events that travel as they came. */
export class WholeEventWriter {
  count = 0;
  private readonly sink = new ByteSink();
  private readonly numbers: number[] = [];
  private readonly faults: WholeEvents[3] = [];
  private previous: Order = [0, '', 0];

  add(decoder: Decoder, i: number): void {
    const { arrival, lane, fault } = decoder.partOf(i);
    const [bytes, line] = [decoder.bytesOf(i), decoder.lines.numbers[i]];
    if (fault !== undefined) this.faults.push([this.count, fault]);
    this.sink.append(bytes);
    this.numbers.push(bytes.length, arrival - this.previous[0], line - this.previous[2]);
    this.previous = [arrival, lane, line];
    this.count++;
  }

  finish(partials: Payload[0]): Uint8Array {
    const whole: Payload[1] = this.count ? [this.previous[1], this.sink.written(), this.numbers, this.faults] : null;
    return partials.length || whole ? encode([partials, whole]) : new Uint8Array(0);
  }
}

export function readPayload(bytes: Uint8Array): Payload {
  return bytes.length ? decode<Payload>(bytes) : [[], null];
}

/** One input of all these events, in order of arrival. */
export function mergeWholeEvents(lists: WholeEvents[]): Input {
  const events: { order: Order; bytes: Uint8Array; fault: string | undefined }[] = [];
  let length = PADDING;
  for (const [lane, bytes, numbers, faultList] of lists) {
    const faults = new Map(faultList);
    let [start, arrival, line] = [0, 0, 0];
    for (let at = 0; at < numbers.length; at += 3) {
      arrival += numbers[at + 1];
      line += numbers[at + 2];
      const end = start + numbers[at];
      events.push({ order: [arrival, lane, line], bytes: bytes.subarray(start, end), fault: faults.get(at / 3) });
      start = end;
    }
    length += bytes.length + numbers.length / 3;
  }
  events.sort((a, b) => compareOrder(a.order, b.order));
  const merged = Buffer.alloc(length, NEWLINE);
  let end = 0;
  const parts = events.map(({ order: [arrival, lane, line], bytes, fault }): Part => {
    merged.set(bytes, end);
    end += bytes.length + 1;
    return { end, arrival, lane, line, fault };
  });
  return { bytes: merged, parts };
}
