import type { Stored } from '../../core/stored.ts';
import type { KeyTable } from '../tables/key-table.ts';
import { PageReader, PageWriter } from '../tables/pages.ts';
import type { Cells } from './cells.ts';
import type { Windowing } from './windowing.ts';

interface WindowedState {
  cells: Cells;
  keys: KeyTable;
  windowing: Windowing;
}

/**
 * Three paged lists. `runs`: start (as a step from the run before), length and cell count of each slice or session.
 * `cells`: key values, then accumulator states, cell after cell. `marks`: key values, then a time.
 */
type SavedCells = [runs: Stored, cells: Stored, marks: Stored];

export function saveCells({ cells, keys, windowing }: WindowedState): Stored {
  const [runs, saved, marks] = [new PageWriter(), new PageWriter(), new PageWriter()];
  let [runStart, runEnd] = [0, Number.NaN];
  let lastRuns: number[] = [];
  windowing.forEach((cell, start, end) => {
    if (start !== runStart || end !== runEnd) {
      lastRuns = runs.next() as number[];
      lastRuns.push(start - runStart, end - start, 0);
    }
    runStart = start;
    runEnd = end;
    lastRuns[lastRuns.length - 1]++;
    const values = saved.next();
    keys.save(cells.keys[cell], values);
    cells.save(cell, values);
  });
  for (const [key, time] of windowing.marks()) {
    const values = marks.next();
    keys.save(key, values);
    values.push(time);
  }
  return [runs.finish(), saved.finish(), marks.finish()] satisfies SavedCells;
}

export function loadCells({ cells, keys, windowing }: WindowedState, stored: Stored): void {
  const runs = new PageReader<number>((stored as SavedCells)[0], 3);
  const saved = new PageReader((stored as SavedCells)[1], keys.width + cells.width);
  for (let start = 0; runs.next(); ) {
    start += runs.values[runs.at];
    const end = start + runs.values[runs.at + 1];
    for (let count = runs.values[runs.at + 2]; count > 0; count--) {
      saved.next();
      const { values, at } = saved;
      cells.load(windowing.adopt(keys.load(values, at), start, end), values, at + keys.width);
    }
  }
}

export function restoreCells(state: WindowedState, stored: Stored, watermark: number): void {
  const { keys, windowing } = state;
  const saved = new PageReader((stored as SavedCells)[2], keys.width + 1);
  const marks: [number, number][] = [];
  while (saved.next()) marks.push([keys.load(saved.values, saved.at), saved.values[saved.at + keys.width] as number]);
  windowing.restore(watermark, () => loadCells(state, stored), marks);
}
