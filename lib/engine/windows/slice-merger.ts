import type { Window } from '../../core/time.ts';
import { withRoom } from '../tables/arrays.ts';
import { type Cells, NO_CELL } from './cells.ts';

export interface SliceCells {
  start: number;
  cells: readonly number[];
}

/**
 * Merges a window's slices into one scratch cell per key. Whole blocks of slices are merged first and kept for the
 * next windows. Blocks are aligned to time, so fractions add up in one order whether or not a block was at hand.
 */
export class SliceMerger {
  private readonly blocks = new Map<number, number[]>();
  private dropScratch: (() => void) | undefined;
  private scratchOfKey = new Int32Array(0);

  constructor(
    private readonly cells: Cells,
    private readonly blockMs: number,
  ) {}

  /** Yields once. The slices are in order. */
  *merge(window: Window, slices: SliceCells[]): Iterable<number[]> {
    const { cells, blockMs } = this;
    this.dropScratch ??= cells.checkpoint();
    const parts: (readonly number[])[] = [];
    for (let at = 0; at < slices.length; ) {
      const block = Math.floor(slices[at].start / blockMs);
      const blockEnd = (block + 1) * blockMs;
      if (!(block * blockMs >= window.start && blockEnd <= window.end)) {
        parts.push(cells.filled(slices[at++].cells));
        continue;
      }
      const from = at;
      while (at < slices.length && slices[at].start < blockEnd) at++;
      const merged =
        this.blocks.get(block) ?? this.byKey(slices.slice(from, at).map((slice) => cells.filled(slice.cells)));
      this.blocks.set(block, merged);
      parts.push(merged);
    }
    const windowScratch = cells.size;
    yield this.byKey(parts);
    cells.truncate(windowScratch);
  }

  /** Drops the blocks. It must come before any cell is created or changed. */
  release(): void {
    this.dropScratch?.();
    this.dropScratch = undefined;
    this.blocks.clear();
  }

  private byKey(parts: (readonly number[])[]): number[] {
    const { cells } = this;
    const merged: number[] = [];
    for (const part of parts) {
      for (const cell of part) {
        const key = cells.keys[cell];
        this.scratchOfKey = withRoom(this.scratchOfKey, key + 1, NO_CELL);
        if (this.scratchOfKey[key] === NO_CELL) {
          this.scratchOfKey[key] = cells.create(key);
          merged.push(this.scratchOfKey[key]);
        }
        cells.merge(this.scratchOfKey[key], cell);
      }
    }
    for (const cell of merged) this.scratchOfKey[cells.keys[cell]] = NO_CELL;
    return merged;
  }
}
