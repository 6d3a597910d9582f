import { compareText } from '../../core/order.ts';
import { BATCH_SIZE } from '../../decode/column.ts';
import type { HeldRow } from '../held-rows.ts';
import type { Held } from '../items.ts';
import type { Picks, View } from '../stages/frame.ts';
import { withRoom } from './arrays.ts';
import { EventTexts } from './event-texts.ts';

const PLACE_BITS = Math.log2(BATCH_SIZE);

/** Up to a batch of rows. */
class Run {
  /** Per row: time, and the major and minor of its order. */
  stamps: Float64Array;
  /** One for all rows, or one for each. */
  readonly lanes: string[] = [];
  readonly made: Held[] = [];

  constructor(
    size: number,
    readonly texts?: EventTexts,
  ) {
    this.stamps = new Float64Array(size * 3);
  }

  stamp(at: number, time: number, major: number, lane: string, minor: number): void {
    const { stamps, lanes } = this;
    stamps[at * 3] = time;
    stamps[at * 3 + 1] = major;
    stamps[at * 3 + 2] = minor;
    if (lanes.length === 1 && lanes[0] === lane) return;
    while (lanes.length < at) lanes.push(lanes[0]);
    lanes.push(lane);
  }

  laneAt(at: number): string {
    return this.lanes[this.lanes.length === 1 ? 0 : at];
  }
}

const placeOf = (row: number): number => row & (BATCH_SIZE - 1);

/** Numbered rows, kept as bytes out of the garbage collector's sight where they can be. Nothing is ever removed. */
export class RowStore {
  private readonly runs: Run[] = [];
  /** The run that takes rows which are already made. */
  private open = -1;

  /** Writes the number of each pick's row into `numbers`. */
  add(view: View, picks: Picks, numbers: Int32Array): void {
    const { frame, verbatim } = view;
    const { rows, size } = picks;
    if (!verbatim || size < 16) {
      for (let n = 0; n < size; n++) {
        numbers[n] = this.put({ held: view.hold(rows[n]), time: frame.times[rows[n]], order: frame.order(rows[n]) });
      }
      return;
    }
    const { decoder } = verbatim;
    const run = new Run(size, new EventTexts(verbatim, picks));
    const first = (this.runs.push(run) - 1) << PLACE_BITS;
    for (let n = 0; n < size; n++) {
      const i = rows[n];
      run.stamp(n, frame.times[i], decoder.arrivals[i], decoder.partOf(i).lane, decoder.lines.numbers[i]);
      numbers[n] = first + n;
    }
  }

  put({ held, time, order }: HeldRow): number {
    if (this.open < 0 || this.runs[this.open].made.length === BATCH_SIZE) this.open = this.runs.push(new Run(0)) - 1;
    const run = this.runs[this.open];
    const at = run.made.push(held) - 1;
    run.stamps = withRoom(run.stamps, at * 3 + 3);
    run.stamp(at, time, ...order);
    return (this.open << PLACE_BITS) + at;
  }

  held(row: number): Held {
    const { texts, made } = this.runs[row >> PLACE_BITS];
    return texts ? texts.open(placeOf(row)) : made[placeOf(row)];
  }

  get(row: number): HeldRow {
    const run = this.runs[row >> PLACE_BITS];
    const at = placeOf(row);
    const [time, major, minor] = [run.stamps[at * 3], run.stamps[at * 3 + 1], run.stamps[at * 3 + 2]];
    return { held: this.held(row), time, order: [major, run.laneAt(at), minor] };
  }

  /** By time, then arrival, in place. Rows that are in order already cost one comparison each. */
  sort(rows: number[]): number[] {
    const inOrder = rows.every((row, at) => at === 0 || this.compare(rows[at - 1], row) < 0);
    return inOrder ? rows : rows.sort((a, b) => this.compare(a, b));
  }

  private compare(a: number, b: number): number {
    const first = this.runs[a >> PLACE_BITS];
    const second = this.runs[b >> PLACE_BITS];
    const i = placeOf(a) * 3;
    const j = placeOf(b) * 3;
    return (
      first.stamps[i] - second.stamps[j] ||
      first.stamps[i + 1] - second.stamps[j + 1] ||
      compareText(first.laneAt(placeOf(a)), second.laneAt(placeOf(b))) ||
      first.stamps[i + 2] - second.stamps[j + 2]
    );
  }
}
