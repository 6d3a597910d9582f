import type { Stored } from '../../core/stored.ts';
import type { Accumulator } from '../folds/fold.ts';
import { withRoom } from '../tables/arrays.ts';

/** One revisable input row, folded alone, so that its cell can be refolded without it. */
export interface Leaf {
  time: number;
  state: Stored[];
}

export const NO_CELL = -1;

/**
 * The state of a windowed node: numbered cells, each with a key and a piece of every accumulator.
 * A freed cell is not reused; the node copies the live ones once enough are dead.
 */
export class Cells {
  size = 0;
  dead = 0;
  keys = new Int32Array(0);
  /** By cell, then by row id. Only where the input can be revised. */
  readonly leaves: Map<number, Map<string, Leaf>> | undefined;

  constructor(
    private readonly accumulators: Accumulator[],
    revisableInput: boolean,
  ) {
    this.leaves = revisableInput ? new Map() : undefined;
  }

  /** How many stored values `save` gives for one cell. */
  get width(): number {
    return this.accumulators.length + (this.leaves ? 1 : 0);
  }

  /** Entries that the accumulators keep apart from cells. */
  get shared(): number {
    return this.accumulators.reduce((total, { shared = 0 }) => total + shared, 0);
  }

  create(key: number): number {
    const cell = this.size++;
    this.keys = withRoom(this.keys, this.size);
    this.keys[cell] = key;
    this.empty(cell);
    return cell;
  }

  empty(cell: number): void {
    for (const accumulator of this.accumulators) accumulator.reset(cell);
    this.leaves?.delete(cell);
  }

  free(cell: number): void {
    this.empty(cell);
    this.dead++;
  }

  /** Drops the scratch cells that were created since there were `size`. */
  truncate(size: number): void {
    this.size = size;
  }

  /** Returns a function that drops the scratch cells created from now, with the entries that merging gave them. */
  checkpoint(): () => void {
    const { size, accumulators } = this;
    const shared = accumulators.map((accumulator) => accumulator.shared ?? 0);
    return () => {
      this.truncate(size);
      for (const [at, accumulator] of accumulators.entries()) accumulator.truncate?.(shared[at]);
    };
  }

  /** Without those whose rows have all been taken back. */
  filled(cells: readonly number[]): readonly number[] {
    const { leaves } = this;
    return leaves ? cells.filter((cell) => leaves.get(cell)?.size) : cells;
  }

  merge(into: number, from: number): void {
    for (const accumulator of this.accumulators) accumulator.merge(into, from);
  }

  /** Merges, leaves and all, and frees `from`. */
  move(into: number, from: number): void {
    this.merge(into, from);
    for (const [id, leaf] of this.leaves?.get(from) ?? []) this.addLeaf(into, id, leaf);
    this.free(from);
  }

  addLeaf(cell: number, id: string, leaf: Leaf): void {
    this.leaves?.set(cell, (this.leaves.get(cell) ?? new Map()).set(id, leaf));
  }

  saveFold(cell: number, into: Stored[]): Stored[] {
    for (const accumulator of this.accumulators) into.push(accumulator.save(cell));
    return into;
  }

  /** Merges saved state into a cell. */
  loadFold(cell: number, stored: readonly Stored[], at: number): void {
    const scratch = this.create(0);
    for (let n = 0; n < this.accumulators.length; n++) this.accumulators[n].load(scratch, stored[at + n]);
    this.merge(cell, scratch);
    this.truncate(scratch);
  }

  save(cell: number, into: Stored[]): void {
    this.saveFold(cell, into);
    if (this.leaves) into.push([...(this.leaves.get(cell) ?? [])].map(([id, { time, state }]) => [id, time, state]));
  }

  load(cell: number, stored: readonly Stored[], at: number): void {
    this.loadFold(cell, stored, at);
    if (!this.leaves) return;
    const leaves = stored[at + this.accumulators.length] as [string, number, Stored[]][];
    for (const [id, time, state] of leaves) this.addLeaf(cell, id, { time, state });
  }

  clear(): void {
    this.size = 0;
    this.dead = 0;
    this.keys = new Int32Array(0);
    this.leaves?.clear();
    for (const accumulator of this.accumulators) accumulator.clear();
  }
}
