import FlatQueue from 'flatqueue';
import { isoTime, type Window } from '../../core/time.ts';
import type { Frame, Picks } from '../stages/frame.ts';
import { withRoom } from '../tables/arrays.ts';
import { PairTable } from '../tables/pair-table.ts';
import { type Cells, NO_CELL } from './cells.ts';
import { type SliceCells, SliceMerger } from './slice-merger.ts';
import type { NumberedWindow, Slicing } from './slicing.ts';
import type { Panes, PreviewClock, WindowHost, Windowing } from './windowing.ts';

class Slice {
  /** In order of creation, which fixes the order of rows. */
  readonly cells: number[] = [];

  constructor(
    /** NO_CELL once all of its windows have expired. */
    readonly id: number,
    readonly start: number,
    readonly end: number,
    readonly firstEnd: number,
  ) {}
}

interface OpenWindow {
  window: NumberedWindow;
  slices: Slice[];
}

const NO_SLICE = new Slice(NO_CELL, Infinity, -Infinity, -Infinity);
const nameOf = ({ start, end }: Window): string => `${start} ${end}`;
const placeOf = (slice: Slice, key: number): number => key * 4 + (slice.id & 1) * 2;
const byStart = (a: Window, b: Window): number => a.start - b.start;

/** Tumbling, rolling, cumulative and reused windows. A row updates one cell, however many windows hold it. */
export class SlicedWindows implements Windowing {
  private watermark = -Infinity;
  private readonly slices = new Map<string, Slice>();
  private sliceCount = 0;
  /** Per key: the slice and cell that it last used, among even slices and among odd ones. */
  private lastCells = new Int32Array(0);
  /** By slice and key: the cells that have been displaced from `lastCells`. */
  private readonly cellOf = new PairTable();
  /** A slice waits only in the first of its open windows, which hands it on when it closes. */
  private readonly open = new Map<string, OpenWindow>();
  private readonly closing = new FlatQueue<OpenWindow>();
  private readonly expiring = new FlatQueue<Slice>();
  private readonly revising = new Map<string, { window: Window; key: number }>();
  /** The slices last used. Disorder makes events alternate between a few. */
  private recent: Slice[] = [];
  private readonly merger: SliceMerger;

  constructor(
    private readonly slicing: Slicing,
    private readonly cells: Cells,
    private readonly host: WindowHost,
  ) {
    this.merger = new SliceMerger(cells, slicing.blockMs);
  }

  place(frame: Frame, { rows, size }: Picks, keys: Int32Array, cells: Int32Array): boolean {
    const { watermark } = this;
    const { reuses } = this.slicing;
    const times = frame.times;
    let slice = NO_SLICE;
    let signs = 0;
    for (let n = 0; n < size; n++) {
      const i = rows[n];
      if (reuses) slice = this.sliceFor(frame.window(i) as Window);
      else if (!(times[i] >= slice.start && times[i] < slice.end)) slice = this.sliceAt(times[i]);
      if (slice.firstEnd <= watermark) this.straggle(frame, i, slice, keys[n]);
      cells[n] = this.cellIn(slice, keys[n]);
      signs |= cells[n];
    }
    return signs >= 0;
  }

  find(key: number, time: number, window: Window | undefined): number {
    return this.existingCell(this.slicing.sliceOf(time, window), key);
  }

  vacate(cell: number, time: number, window: Window | undefined): void {
    this.revise(this.slicing.sliceOf(time, window), this.cells.keys[cell]);
    this.cells.empty(cell);
  }

  replace(key: number, time: number, window: Window | undefined): number {
    return this.find(key, time, window);
  }

  forEach(visit: (cell: number, start: number, end: number) => void): void {
    for (const { cells, start, end } of this.slices.values()) for (const cell of cells) visit(cell, start, end);
  }

  adopt(key: number, start: number, end: number): number {
    return this.cellIn(this.sliceFor({ start, end }), key);
  }

  marks(): [] {
    return [];
  }

  restore(watermark: number, adoptAll: () => void): void {
    this.watermark = watermark;
    adoptAll();
  }

  *advance(watermark: number, clock?: PreviewClock): Iterable<Panes> {
    for (const { window, key } of this.revising.values()) yield* this.closedPane(window, key);
    this.revising.clear();

    while (this.closing.length && (this.closing.peekValue() as number) <= watermark) {
      const end = this.closing.peekValue() as number;
      const due: OpenWindow[] = [];
      while (this.closing.peekValue() === end) due.push(this.closing.pop() as OpenWindow);
      for (const { window, slices } of due.sort((a, b) => byStart(a.window, b.window))) {
        this.open.delete(nameOf(window));
        const isKnown = clock && this.slicing.overlaps && end <= clock.knownUpTo;
        if (!isKnown) yield* this.panes(window, slices.sort(byStart), false);
        const next = this.slicing.next(window);
        const staying = next ? slices.filter(({ start }) => start >= next.start) : [];
        if (next && staying.length) this.wait(next, staying);
      }
      if (clock && this.slicing.overlaps && end > clock.now && this.closing.length) {
        clock.nextAt = Math.min(clock.nextAt, end);
        break;
      }
    }

    this.merger.release();
    this.watermark = watermark;
    // At the end of the input nothing needs to be freed.
    while (watermark < Infinity && this.expiring.length && (this.expiring.peekValue() as number) <= watermark) {
      const slice = this.expiring.pop() as Slice;
      for (const cell of slice.cells) this.cells.free(cell);
      this.slices.delete(nameOf(slice));
      this.recent = [];
    }
  }

  peek(clock: PreviewClock): Iterable<Panes> {
    const fork = new SlicedWindows(this.slicing, this.cells, this.host);
    for (const { window, slices } of this.open.values()) fork.wait(window, slices.slice());
    return fork.advance(Infinity, clock);
  }

  horizon(time: number): number {
    return this.slicing.lastEnd(time) + this.host.latenessMs;
  }

  foldableFrom(floor: number): number {
    return this.slicing.endsAround(floor)[0];
  }

  nextDue(watermark: number): number {
    return this.slicing.endsAround(watermark)[1];
  }

  private sliceAt(time: number): Slice {
    for (const slice of this.recent) if (time >= slice.start && time < slice.end) return slice;
    return this.sliceFor(this.slicing.sliceOf(time, undefined));
  }

  private sliceFor(bounds: Window): Slice {
    for (const slice of this.recent) if (slice.start === bounds.start && slice.end === bounds.end) return slice;
    const slice = this.slices.get(nameOf(bounds)) ?? this.createSlice(bounds);
    if (this.recent.unshift(slice) > 8) this.recent.pop();
    return slice;
  }

  private createSlice(bounds: Window): Slice {
    const { start, end } = bounds;
    const firstEnd = this.slicing.firstWindow(bounds, -Infinity)?.end ?? Infinity;
    const expiry = this.horizon(end - 1);
    if (expiry <= this.watermark || firstEnd === Infinity) return new Slice(NO_CELL, start, end, firstEnd);
    const slice = new Slice(this.sliceCount++, start, end, firstEnd);
    this.slices.set(nameOf(slice), slice);
    this.expiring.push(slice, expiry);
    const window = this.slicing.firstWindow(slice, this.watermark);
    if (window) this.wait(window, [slice]);
    return slice;
  }

  private wait(window: NumberedWindow, slices: Slice[]): void {
    const waiting = this.open.get(nameOf(window));
    if (waiting) {
      for (const slice of slices) waiting.slices.push(slice);
      return;
    }
    const opened = { window, slices };
    this.open.set(nameOf(window), opened);
    this.closing.push(opened, window.end);
  }

  private cellIn(slice: Slice, key: number): number {
    const at = placeOf(slice, key);
    const { lastCells } = this;
    return at < lastCells.length && lastCells[at] === slice.id ? lastCells[at + 1] : this.lookUpCell(slice, key, at);
  }

  private lookUpCell(slice: Slice, key: number, at: number): number {
    if (slice.id === NO_CELL) return NO_CELL;
    if (at >= this.lastCells.length) this.lastCells = withRoom(this.lastCells, at + 2, NO_CELL);
    const { lastCells, cellOf } = this;
    const displaced = lastCells[at];
    let cell = displaced === NO_CELL ? NO_CELL : cellOf.get(slice.id, key);
    if (displaced !== NO_CELL && cellOf.get(displaced, key) < 0) cellOf.add(displaced, key, lastCells[at + 1]);
    if (cell < 0) {
      cell = this.cells.create(key);
      slice.cells.push(cell);
    }
    lastCells[at] = slice.id;
    lastCells[at + 1] = cell;
    return cell;
  }

  private existingCell(bounds: Window, key: number): number {
    const slice = this.slices.get(nameOf(bounds));
    if (!slice) return NO_CELL;
    const at = placeOf(slice, key);
    return this.lastCells[at] === slice.id ? this.lastCells[at + 1] : this.cellOf.get(slice.id, key);
  }

  private straggle(frame: Frame, i: number, slice: Slice, key: number): void {
    if (slice.firstEnd + this.host.latenessMs <= this.watermark) {
      frame.miss(i, `the window of node "${this.host.name}" that ended at ${isoTime(slice.firstEnd)} had closed`);
    }
    if (this.host.latenessMs > 0) this.revise(slice, key);
  }

  /** Takes back the key's rows in each closed window of the slice that can still be revised. */
  private revise(slice: Window, key: number): void {
    let window = this.slicing.firstWindow(slice, this.watermark - this.host.latenessMs);
    for (; window && window.end <= this.watermark && window.start <= slice.start; window = this.slicing.next(window)) {
      const name = `${nameOf(window)} ${key}`;
      if (this.revising.has(name)) continue;
      this.revising.set(name, { window, key });
      for (const panes of this.closedPane(window, key)) this.host.retract(panes);
    }
  }

  private *closedPane(window: Window, key: number): Iterable<Panes> {
    const slices = Array.from(this.slicing.slicesOf(window), (slice) => ({
      start: slice.start,
      cells: [this.existingCell(slice, key)].filter((cell) => cell !== NO_CELL),
    }));
    yield* this.panes(window, slices, true);
    this.merger.release();
  }

  private *panes(window: Window, slices: SliceCells[], revised: boolean): Iterable<Panes> {
    if (this.slicing.overlaps) for (const cells of this.merger.merge(window, slices)) yield { window, revised, cells };
    else yield { window, revised, cells: this.cells.filled(slices[0].cells) };
  }
}
