import { EARLIEST_TIME, LATEST_TIME, type Window } from '../../core/time.ts';
import type { AlignedWindowPlan } from '../../flow/plan.ts';
import { type Alignment, alignmentOf, roughMs } from './alignment.ts';

const LEAST_BLOCKED_OVERLAP = 16;

export interface NumberedWindow extends Window {
  readonly index: number;
}

/** Cuts time into slices: stretches whose moments all lie in the same windows. */
export interface Slicing {
  readonly overlaps: boolean;
  /** Slices are merged in blocks this long before they are merged into windows, or Infinity. */
  readonly blockMs: number;
  /** Rows bring their window with them, so their time alone does not decide their slice. */
  readonly reuses: boolean;
  sliceOf(time: number, window: Window | undefined): Window;
  slicesOf(window: Window): Iterable<Window>;
  /** The first window of a slice to end after `watermark`. */
  firstWindow(slice: Window, watermark: number): NumberedWindow | undefined;
  next(window: NumberedWindow): NumberedWindow | undefined;
  /** The end of the last window that holds this time. */
  lastEnd(time: number): number;
  /** The window ends on either side of a watermark: at or below it, and above it. */
  endsAround(watermark: number): [number, number];
}

/** The least index that passes a test which, once passed, stays passed. */
function search(guess: number, passes: (index: number) => boolean): number {
  let [low, high] = [guess - 1, guess];
  for (let stride = 1; !passes(high); stride *= 2) [low, high] = [high, high + stride];
  for (let stride = 1; passes(low); stride *= 2) [low, high] = [low - stride, low];
  while (high - low > 1) {
    const middle = low + Math.floor((high - low) / 2);
    if (passes(middle)) high = middle;
    else low = middle;
  }
  return high;
}

export class AlignedSlicing implements Slicing {
  readonly overlaps: boolean;
  readonly reuses = false;
  readonly blockMs: number;
  private readonly windows: Alignment;

  constructor(plan: AlignedWindowPlan) {
    this.overlaps = plan.type !== 'tumbling';
    this.windows = alignmentOf(plan);
    const overlap = roughMs(plan.size) / roughMs(plan.every);
    this.blockMs = overlap < LEAST_BLOCKED_OVERLAP ? Infinity : Math.ceil(Math.sqrt(overlap)) * roughMs(plan.every);
  }

  sliceOf(time: number): Window {
    const { start, end } = this.windows;
    const [first, last] = [this.firstEndingAfter(time), this.lastStartingBy(time)];
    return { start: Math.max(start(last), end(first - 1)), end: Math.min(start(last + 1), end(first)) };
  }

  *slicesOf(window: Window): Iterable<Window> {
    for (let slice = this.sliceOf(window.start); slice.start < window.end; slice = this.sliceOf(slice.end)) yield slice;
  }

  firstWindow(slice: Window, watermark: number): NumberedWindow | undefined {
    if (watermark === Infinity) return undefined;
    const window = this.numbered(this.firstEndingAfter(Math.max(slice.start, watermark)));
    return window.start <= slice.start ? window : undefined;
  }

  next(window: NumberedWindow): NumberedWindow | undefined {
    if (!this.overlaps) return undefined;
    let next = this.numbered(window.index + 1);
    while (next.start === window.start && next.end === window.end) next = this.numbered(next.index + 1);
    return next;
  }

  lastEnd(time: number): number {
    return this.windows.end(this.lastStartingBy(time));
  }

  endsAround(watermark: number): [number, number] {
    const index = this.firstEndingAfter(Math.min(Math.max(watermark, EARLIEST_TIME), LATEST_TIME));
    return [this.windows.end(index - 1), this.windows.end(index)];
  }

  private numbered(index: number): NumberedWindow {
    return { start: this.windows.start(index), end: this.windows.end(index), index };
  }

  private firstEndingAfter(time: number): number {
    return search(this.windows.near(time), (index) => this.windows.end(index) > time);
  }

  private lastStartingBy(time: number): number {
    return search(this.windows.near(time), (index) => this.windows.start(index) > time) - 1;
  }
}

/** Each window of the node before is one slice, and its only window. */
export const REUSED: Slicing = {
  overlaps: false,
  reuses: true,
  blockMs: Infinity,
  sliceOf: (_time, window) => window as Window,
  slicesOf: (window) => [window],
  firstWindow: ({ start, end }, watermark) => (end > watermark ? { start, end, index: 0 } : undefined),
  next: () => undefined,
  lastEnd: (time) => time + 1,
  endsAround: () => [Infinity, Infinity],
};
