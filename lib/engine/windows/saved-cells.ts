import type { Stored } from '../../core/stored.ts';
import type { KeyTable } from '../tables/key-table.ts';
import type { Cells } from './cells.ts';
import type { Windowing } from './windowing.ts';

interface WindowedState {
  cells: Cells;
  keys: KeyTable;
  windowing: Windowing;
}

/**
 * `runs`: start (as a step from the run before), length and cell count of each slice or session.
 * `cells`: key values, then accumulator states, cell after cell. `marks`: key values, then a time.
 */
type SavedCells = [runs: number[], cells: Stored[], marks: Stored[]];

export function saveCells({ cells, keys, windowing }: WindowedState): Stored {
  const [runs, saved, marks]: SavedCells = [[], [], []];
  let [runStart, runEnd] = [0, Number.NaN];
  windowing.forEach((cell, start, end) => {
    if (start !== runStart || end !== runEnd) runs.push(start - runStart, end - start, 0);
    runStart = start;
    runEnd = end;
    runs[runs.length - 1]++;
    keys.save(cells.keys[cell], saved);
    cells.save(cell, saved);
  });
  for (const [key, time] of windowing.marks()) {
    keys.save(key, marks);
    marks.push(time);
  }
  return [runs, saved, marks];
}

export function loadCells({ cells, keys, windowing }: WindowedState, stored: Stored): void {
  const [runs, saved] = stored as SavedCells;
  let start = 0;
  let at = 0;
  for (let run = 0; run < runs.length; run += 3) {
    start += runs[run];
    for (let count = runs[run + 2]; count > 0; count--, at += keys.width + cells.width) {
      cells.load(windowing.adopt(keys.load(saved, at), start, start + runs[run + 1]), saved, at + keys.width);
    }
  }
}

export function restoreCells(state: WindowedState, stored: Stored, watermark: number): void {
  const { keys, windowing } = state;
  const saved = (stored as SavedCells)[2];
  const marks: [number, number][] = [];
  for (let at = 0; at < saved.length; at += keys.width + 1) {
    marks.push([keys.load(saved, at), saved[at + keys.width] as number]);
  }
  windowing.restore(watermark, () => loadCells(state, stored), marks);
}
