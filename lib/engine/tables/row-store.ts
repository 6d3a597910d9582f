import { compareText, type Order } from '../../core/order.ts';
import { PADDING } from '../../decode/input.ts';
import type { HeldRow } from '../held-rows.ts';
import type { Held } from '../items.ts';
import type { Verbatim, View } from '../stages/frame.ts';
import { withRoom } from './arrays.ts';
import { viewOf } from './identity.ts';

const LARGEST_PAGE = 1 << 20;

/** Consecutive rows of one view and lane, as event bytes. */
interface Run {
  lane: string;
  verbatim: Verbatim;
  bytes: Buffer;
}

/** Numbered rows, outside the garbage collector's sight where they can stay bytes. Nothing is ever removed. */
export class RowStore {
  size = 0;
  /** Per row: time, and the major and minor of its order. */
  private stamps = new Float64Array(0);
  /** Per row: its run, start and end; or, for a row that is already made, its place in `made` negated. */
  private places = new Int32Array(0);
  private readonly runs: Run[] = [];
  private readonly made: HeldRow[] = [];
  private page: Buffer = Buffer.alloc(0);
  private pageView = viewOf(this.page);
  private used = 0;
  private source = this.page;
  private sourceView = this.pageView;

  add(view: View, i: number): number {
    const { frame, verbatim } = view;
    if (!verbatim) return this.put({ held: view.hold(i), time: frame.times[i], order: frame.order(i) });
    const { decoder } = verbatim;
    const { arrival, lane } = decoder.partOf(i);
    const start = this.copy(decoder.bytes, decoder.lines.starts[i], decoder.lines.ends[i]);
    const run = this.runs[this.runs.length - 1];
    if (run?.bytes !== this.page || run.lane !== lane || run.verbatim !== verbatim) {
      this.runs.push({ lane, verbatim, bytes: this.page });
    }
    return this.append(frame.times[i], arrival, decoder.lines.numbers[i], this.runs.length - 1, start, this.used);
  }

  put(row: HeldRow): number {
    return this.append(row.time, row.order[0], row.order[2], -this.made.push(row), 0, 0);
  }

  timeOf(row: number): number {
    return this.stamps[row * 3];
  }

  orderOf(row: number): Order {
    return [this.stamps[row * 3 + 1], this.laneOf(row), this.stamps[row * 3 + 2]];
  }

  held(row: number): Held {
    const place = this.places[row * 3];
    if (place < 0) return this.made[~place].held;
    const { verbatim, bytes } = this.runs[place];
    return verbatim.open(bytes.toString('utf8', this.places[row * 3 + 1], this.places[row * 3 + 2]));
  }

  get(row: number): HeldRow {
    return { held: this.held(row), time: this.timeOf(row), order: this.orderOf(row) };
  }

  /** By time, then arrival, in place. */
  sort(rows: number[]): number[] {
    const stamps = this.stamps;
    return rows.sort(
      (a, b) =>
        stamps[a * 3] - stamps[b * 3] ||
        stamps[a * 3 + 1] - stamps[b * 3 + 1] ||
        compareText(this.laneOf(a), this.laneOf(b)) ||
        stamps[a * 3 + 2] - stamps[b * 3 + 2],
    );
  }

  private laneOf(row: number): string {
    const place = this.places[row * 3];
    return place < 0 ? this.made[~place].order[1] : this.runs[place].lane;
  }

  private append(time: number, major: number, minor: number, place: number, start: number, end: number): number {
    const at = this.size * 3;
    this.stamps = withRoom(this.stamps, at + 3);
    this.places = withRoom(this.places, at + 3);
    this.stamps[at] = time;
    this.stamps[at + 1] = major;
    this.stamps[at + 2] = minor;
    this.places[at] = place;
    this.places[at + 1] = start;
    this.places[at + 2] = end;
    return this.size++;
  }

  /** Returns where the copy starts in the current page. For a short event, a loop beats a call into Node. */
  private copy(bytes: Buffer, start: number, end: number): number {
    const room = end - start + PADDING;
    if (this.used + room > this.page.length) {
      this.page = Buffer.allocUnsafeSlow(Math.max(room, Math.min(this.page.length * 4 + 4096, LARGEST_PAGE)));
      this.pageView = viewOf(this.page);
      this.used = 0;
    }
    if (bytes !== this.source) {
      this.source = bytes;
      this.sourceView = viewOf(bytes);
    }
    const { pageView, sourceView, used } = this;
    for (let at = start; at < end; at += 4) pageView.setInt32(used + at - start, sourceView.getInt32(at, true), true);
    this.used += end - start;
    return used;
  }
}
