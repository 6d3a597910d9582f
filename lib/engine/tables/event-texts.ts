import { isAscii } from 'node:buffer';
import type { Held } from '../items.ts';
import type { Picks, Verbatim } from '../stages/frame.ts';

/** A copy of some events of one batch. */
export class EventTexts {
  private readonly bytes: Buffer;
  /** Per event: start and end. */
  private readonly spans: Int32Array;
  /** All of `bytes`, while many events are being read, if each byte is a character. */
  private text: string | undefined = undefined;
  private reads = 0;

  constructor(
    private readonly verbatim: Verbatim,
    { rows, size }: Picks,
  ) {
    const { bytes, lines } = verbatim.decoder;
    const { starts, ends } = lines;
    let total = 0;
    for (let n = 0; n < size; n++) total += ends[rows[n]] - starts[rows[n]];
    const [from, to] = [starts[rows[0]], ends[rows[size - 1]]];
    // One copy with the gaps in it is cheaper than many, unless it is mostly gaps.
    const keepsGaps = to - from <= total * 2;
    this.bytes = Buffer.allocUnsafeSlow(keepsGaps ? to - from : total);
    this.spans = new Int32Array(size * 2);
    if (keepsGaps) bytes.copy(this.bytes, 0, from, to);
    for (let n = 0, end = 0; n < size; n++) {
      const i = rows[n];
      const start = keepsGaps ? starts[i] - from : end;
      if (!keepsGaps) bytes.copy(this.bytes, start, starts[i], ends[i]);
      end = start + ends[i] - starts[i];
      this.spans[n * 2] = start;
      this.spans[n * 2 + 1] = end;
    }
  }

  open(n: number): Held {
    const { bytes, spans } = this;
    const count = spans.length / 2;
    // Decoding everything once pays when an eighth has been asked for, and is of no use after the last.
    if (++this.reads === count >> 3 && isAscii(bytes)) this.text = bytes.toString('latin1');
    const text =
      this.text?.slice(spans[n * 2], spans[n * 2 + 1]) ?? bytes.toString('utf8', spans[n * 2], spans[n * 2 + 1]);
    if (this.reads === count) this.text = undefined;
    return this.verbatim.open(text);
  }
}
