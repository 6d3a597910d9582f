import { keyText } from '../../core/json.ts';
import type { Stored } from '../../core/stored.ts';
import { isoTime, type Window } from '../../core/time.ts';
import { BATCH_SIZE } from '../../decode/column.ts';
import type { WindowedPlan } from '../../flow/plan.ts';
import { AggregateFold } from '../folds/aggregate.ts';
import type { Fold, WindowFields } from '../folds/fold.ts';
import { JoinFold } from '../folds/join.ts';
import { TopNFold } from '../folds/top-n.ts';
import { type Change, Item, itemId, type Rows } from '../items.ts';
import { type Frame, type Inlet, Picks, type View } from '../stages/frame.ts';
import { KeyTable } from '../tables/key-table.ts';
import { Cells, NO_CELL } from '../windows/cells.ts';
import { loadCells, restoreCells, saveCells } from '../windows/saved-cells.ts';
import { SessionWindows } from '../windows/session-windows.ts';
import { SlicedWindows } from '../windows/sliced-windows.ts';
import { AlignedSlicing, REUSED, type Slicing } from '../windows/slicing.ts';
import type { Panes, PreviewClock, WindowHost, Windowing } from '../windows/windowing.ts';
import type { Operator } from './operator.ts';

const CACHED_GROUPS = 65_536;

function foldOf(node: WindowedPlan): Fold {
  if (node.type === 'aggregate') return new AggregateFold(node);
  return node.type === 'topN' ? new TopNFold(node) : new JoinFold(node);
}

function fieldsOf({ start, end }: Window): WindowFields {
  return { windowStart: isoTime(start), windowEnd: isoTime(end), windowTime: isoTime(end - 1) };
}

/** A windowing times a fold: `aggregate`, `topN` and `join`. A partial is the state of one that never advanced. */
export class Windowed implements Operator, WindowHost {
  readonly name: string;
  readonly latenessMs: number;
  readonly cells: Cells;
  keys!: KeyTable;
  windowing!: Windowing;
  private readonly fold: Fold;
  private readonly slicing: Slicing;
  private readonly groups = new Map<number, string>();
  private retracted: Item[] = [];
  private footprintWhenCopied = 0;
  /** Rows that found no cell, each of which may have left a key behind. */
  private missed = 0;

  constructor(
    private readonly node: WindowedPlan,
    revisableInput: boolean,
  ) {
    this.name = node.name;
    this.latenessMs = node.latenessMs;
    this.fold = foldOf(node);
    this.cells = new Cells(this.fold.accumulators, revisableInput);
    this.slicing = 'size' in node.window ? new AlignedSlicing(node.window) : REUSED;
    this.clear();
  }

  get size(): number {
    return Math.max(this.cells.size - this.cells.dead, this.cells.shared);
  }

  inlet(view: View, side: number): Inlet {
    const { node, cells } = this;
    const { frame } = view;
    const keyFields = node.type === 'join' ? node.on.map((pair) => pair[side]) : node.groupBy;
    const keyColumns = keyFields.map((field) => view.column(field));
    const adders = this.fold.accumulators.map((accumulator) => accumulator.adder(view, side));
    const [keys, placed, spare] = [new Int32Array(BATCH_SIZE), new Int32Array(BATCH_SIZE), new Picks()];
    const idOf = (i: number): string => `${side} ${itemId({ time: frame.times[i], order: frame.order(i) })}`;
    return {
      accept: (picks) => {
        this.keys.assign(keyColumns, picks, keys);
        const isAllPlaced = this.windowing.place(frame, picks, keys, placed);
        const counted = isAllPlaced ? picks : keepPlaced(picks, placed, spare);
        this.missed += picks.size - counted.size;
        for (const add of adders) add(counted, placed);
        if (!cells.leaves) return;
        const firstScratch = cells.size;
        const alone = Int32Array.from({ length: counted.size }, () => cells.create(0));
        for (const add of adders) add(counted, alone);
        alone.forEach((cell, n) => {
          const i = counted.rows[n];
          cells.addLeaf(placed[n], idOf(i), { time: frame.times[i], state: cells.saveFold(cell, []) });
        });
        cells.truncate(firstScratch);
      },
      retract: (picks) => {
        this.keys.assign(keyColumns, picks, keys);
        this.refoldWithout(frame, picks, keys, idOf);
      },
      horizon: (time) => this.windowing.horizon(time),
      foldableFrom: (floor) => (node.type === 'join' ? Infinity : this.windowing.foldableFrom(floor)),
    };
  }

  *advance(watermark: number, clock?: PreviewClock): Iterable<Rows> {
    if (this.retracted.length) yield { change: 'retract', items: this.retracted.splice(0) };
    yield* this.rowsOf(this.windowing.advance(watermark, clock));
    if (watermark < Infinity && this.isWorthCopying()) this.restore(this.save(), watermark);
  }

  peek(clock: PreviewClock): Iterable<Rows> {
    return this.rowsOf(this.windowing.peek(clock));
  }

  nextDue(watermark: number): number {
    return this.windowing.nextDue(watermark);
  }

  save(): Stored {
    return saveCells(this);
  }

  restore(stored: Stored, watermark: number): void {
    this.clear();
    restoreCells(this, stored, watermark);
    this.footprintWhenCopied = this.cells.size + this.cells.shared;
  }

  /** Merges a partial, all of whose windows are still open. */
  absorb(stored: Stored): void {
    loadCells(this, stored);
  }

  clear(): void {
    const { node, cells } = this;
    cells.clear();
    this.groups.clear();
    this.missed = 0;
    this.keys = new KeyTable(node.type === 'join' ? node.on.length : node.groupBy.length);
    this.windowing =
      node.window.type === 'session'
        ? new SessionWindows(node.window.gapMs, cells, this)
        : new SlicedWindows(this.slicing, cells, this);
  }

  groupOf(key: number): string {
    const known = this.groups.get(key);
    if (known !== undefined) return known;
    if (this.groups.size === CACHED_GROUPS) this.groups.clear();
    const group = keyText(this.keys.valuesOf(key));
    this.groups.set(key, group);
    return group;
  }

  retract(panes: Panes): void {
    for (const item of this.itemsOf(panes)) this.retracted.push(item);
  }

  /** Copying frees dead cells and the keys that only they used, at a cost spread over the growth since last time. */
  private isWorthCopying(): boolean {
    const { size, dead, shared } = this.cells;
    return (dead + this.missed) * 4 > size - dead && size + shared + this.missed > this.footprintWhenCopied * 2 + 256;
  }

  private *rowsOf(closed: Iterable<Panes>): Iterable<Rows> {
    let change: Change = 'add';
    let items: Item[] = [];
    for (const panes of closed) {
      if (panes.revised !== (change === 'revise')) {
        if (items.length) yield { change, items: items.splice(0) };
        change = panes.revised ? 'revise' : 'add';
      }
      for (const item of this.itemsOf(panes)) {
        if (items.push(item) < BATCH_SIZE) continue;
        yield { change, items };
        items = [];
      }
    }
    if (items.length) yield { change, items };
  }

  private *itemsOf({ window, cells }: Panes): Iterable<Item> {
    const fields = fieldsOf(window);
    for (const cell of this.fold.withRows?.(cells) ?? cells) {
      const key = this.cells.keys[cell];
      const group = this.groupOf(key);
      let position = 0;
      for (const held of this.fold.rows(cell, this.keys.valuesOf(key), fields)) {
        yield new Item(held, window.end - 1, [window.start, group, ++position], window, group);
      }
    }
  }

  private refoldWithout(frame: Frame, { rows, size }: Picks, keys: Int32Array, idOf: (i: number) => string): void {
    const { cells, windowing } = this;
    const losses = new Map<number, number[]>();
    for (let n = 0; n < size; n++) {
      const cell = windowing.find(keys[n], frame.times[rows[n]], frame.window(rows[n]));
      if (!cells.leaves?.get(cell)?.has(idOf(rows[n]))) continue;
      const lost = losses.get(cell) ?? [];
      losses.set(cell, lost);
      lost.push(rows[n]);
    }
    for (const [cell, lost] of losses) {
      const [key, window, leaves] = [cells.keys[cell], frame.window(lost[0]), new Map(cells.leaves?.get(cell))];
      windowing.vacate(cell, frame.times[lost[0]], window);
      for (const i of lost) leaves.delete(idOf(i));
      for (const [id, leaf] of leaves) {
        const home = windowing.replace(key, leaf.time, window);
        cells.loadFold(home, leaf.state, 0);
        cells.addLeaf(home, id, leaf);
      }
    }
  }
}

/** Leaves out the picks that found no cell, moving `placed` up to match. */
function keepPlaced({ rows, size }: Picks, placed: Int32Array, kept: Picks): Picks {
  let count = 0;
  for (let n = 0; n < size; n++) {
    kept.rows[count] = rows[n];
    placed[count] = placed[n];
    if (placed[n] !== NO_CELL) count++;
  }
  kept.size = count;
  return kept;
}
