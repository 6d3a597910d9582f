import type { Order } from '../../core/order.ts';
import { copyText, isBlank, viewOf } from '../../decode/bytes.ts';
import { Item, JsonBytes } from '../items.ts';
import type { Verbatim } from '../stages/frame.ts';

/** Before each event: its length, its lane's number, its time, its arrival and its line. */
const [LENGTH, LANE, TIME, ARRIVAL, LINE, HEADER_BYTES] = [0, 4, 8, 16, 24, 32];
const [FIRST_PAGE, LARGEST_PAGE] = [4 * 1024, 32 * 1024];

class Page {
  readonly view: DataView;
  length = 0;

  constructor(readonly bytes: Buffer) {
    this.view = viewOf(bytes);
  }
}

/** Numbers the lanes of several piles. */
export class Lanes {
  readonly names: string[] = [];
  private readonly numbers = new Map<string, number>();

  numberOf(lane: string): number {
    if (lane === this.names[0]) return 0;
    if (!this.numbers.has(lane)) this.numbers.set(lane, this.names.push(lane) - 1);
    return this.numbers.get(lane) as number;
  }
}

/** Copies of events, side by side, so that they are read back in one sweep and unseen by the garbage collector. */
export class EventPile {
  private readonly pages: Page[] = [];
  private page: Page | undefined = undefined;

  constructor(
    private readonly verbatim: Verbatim,
    private readonly lanes: Lanes,
  ) {}

  add(i: number, time: number): void {
    const { decoder, isJson } = this.verbatim;
    const { lines, view: from } = decoder;
    let start = lines.starts[i];
    let end = lines.ends[i];
    if (isJson) {
      while (isBlank(from.getUint8(start))) start++;
      while (isBlank(from.getUint8(end - 1))) end--;
    }
    const page = this.pageWithRoom(HEADER_BYTES + end - start);
    const { view, length: at } = page;
    view.setInt32(at + LENGTH, end - start, true);
    view.setInt32(at + LANE, this.lanes.numberOf(decoder.partOf(i).lane), true);
    view.setFloat64(at + TIME, time, true);
    view.setFloat64(at + ARRIVAL, decoder.arrivals[i], true);
    view.setFloat64(at + LINE, lines.numbers[i], true);
    copyText(from, start, end, view, at + HEADER_BYTES);
    page.length = at + HEADER_BYTES + end - start;
  }

  /** In the order in which they were added. */
  readInto(items: Item[]): void {
    const { isJson, open } = this.verbatim;
    for (const page of this.pages) {
      const { view, bytes, length } = page;
      for (let at = 0, end = 0; at < length; at = end) {
        const start = at + HEADER_BYTES;
        end = start + view.getInt32(at + LENGTH, true);
        const content = isJson ? new JsonBytes(page, start, end) : open(bytes.toString('utf8', start, end));
        const lane = this.lanes.names[view.getInt32(at + LANE, true)];
        const order: Order = [view.getFloat64(at + ARRIVAL, true), lane, view.getFloat64(at + LINE, true)];
        items.push(new Item(content, view.getFloat64(at + TIME, true), order, undefined, undefined));
      }
    }
  }

  private pageWithRoom(size: number): Page {
    const { page } = this;
    if (page && page.length + size <= page.bytes.length) return page;
    const room = page ? Math.min(page.bytes.length * 3, LARGEST_PAGE) : FIRST_PAGE;
    this.page = new Page(Buffer.allocUnsafeSlow(Math.max(size, room)));
    this.pages.push(this.page);
    return this.page;
  }
}
