import FlatQueue from 'flatqueue';
import { compareText } from '../../core/order.ts';
import { isoTime, type Window } from '../../core/time.ts';
import type { Frame, Picks } from '../stages/frame.ts';
import { withRoom } from '../tables/arrays.ts';
import { TimeTree } from '../tables/time-tree.ts';
import { type Cells, NO_CELL } from './cells.ts';
import type { Panes, WindowHost, Windowing } from './windowing.ts';

const GONE = 0;
const OPEN = 1;
const CLOSED = 2;
/** A key without sessions is forgotten this many gaps after its last one expired. */
const REMEMBERED_GAPS = 4;

/** One cell for each session. Sessions merge as events bridge them. */
export class SessionWindows implements Windowing {
  private watermark = -Infinity;
  private readonly tree = new TimeTree();
  private ends = new Float64Array(0);
  private states = new Uint8Array(0);
  /** By key: the end of its last expired session, which no later one may overlap. */
  private expiredEnds = new Float64Array(0);
  /** Each open session, queued at or before its end: it is not moved every time it grows. */
  private readonly closing = new FlatQueue<number>();
  private readonly expiring = new FlatQueue<number>();
  /** Where the cells that were merged away during one batch went. */
  private readonly mergedInto = new Map<number, number>();

  constructor(
    private readonly gap: number,
    private readonly cells: Cells,
    private readonly host: WindowHost,
  ) {}

  place(frame: Frame, { rows, size }: Picks, keys: Int32Array, cells: Int32Array): boolean {
    const { watermark, gap, mergedInto } = this;
    const times = frame.times;
    let isAllPlaced = true;
    mergedInto.clear();
    for (let n = 0; n < size; n++) {
      const time = times[rows[n]];
      const isLate = time < watermark && this.isLate(keys[n], time);
      if (isLate) frame.miss(rows[n], `its session in node "${this.host.name}" had closed by ${isoTime(watermark)}`);
      if (isLate) isAllPlaced = false;
      cells[n] = isLate ? NO_CELL : this.adopt(keys[n], time, time + gap);
    }
    for (let n = 0; n < size && mergedInto.size; n++) {
      while (mergedInto.has(cells[n])) cells[n] = mergedInto.get(cells[n]) as number;
    }
    return isAllPlaced;
  }

  find(key: number, time: number): number {
    return this.touching(key, time, time);
  }

  vacate(cell: number): void {
    this.reopen(cell);
    this.drop(cell);
    this.cells.free(cell);
  }

  replace(key: number, time: number): number {
    return this.adopt(key, time, time + this.gap);
  }

  forEach(visit: (cell: number, start: number, end: number) => void): void {
    for (let cell = 0; cell < this.states.length; cell++) {
      if (this.states[cell] !== GONE) visit(cell, this.tree.starts[cell], this.ends[cell]);
    }
  }

  adopt(key: number, start: number, end: number): number {
    let cell = this.touching(key, start, end);
    if (cell === NO_CELL) return this.create(key, start, end);
    if (this.states[cell] === CLOSED) this.reopen(cell);
    if (start < this.tree.starts[cell]) cell = this.reachBack(key, cell, start);
    if (end > this.ends[cell]) this.ends[cell] = end;
    return cell;
  }

  marks(): [key: number, time: number][] {
    const marks: [number, number][] = [];
    this.expiredEnds.forEach((end, key) => {
      if (end > -Infinity && this.remembers(key)) marks.push([key, end]);
    });
    return marks;
  }

  restore(watermark: number, adoptAll: () => void, marks: [key: number, time: number][]): void {
    adoptAll();
    for (const [key, end] of marks) this.markExpired(key, end);
    for (const cell of this.takeDue(watermark)) this.close(cell);
    this.watermark = watermark;
  }

  *advance(watermark: number): Iterable<Panes> {
    const { host, cells, ends } = this;
    for (const cell of this.byEndAndKey(this.takeDue(watermark))) {
      this.close(cell);
      yield this.pane(cell);
    }
    this.watermark = watermark;
    this.mergedInto.clear();
    while (watermark < Infinity && this.expiring.length && (this.expiring.peekValue() as number) < watermark) {
      const cell = this.expiring.pop() as number;
      if (this.states[cell] !== CLOSED || ends[cell] + host.latenessMs >= watermark) continue;
      this.markExpired(cells.keys[cell], ends[cell]);
      this.drop(cell);
      cells.free(cell);
    }
  }

  *peek(): Iterable<Panes> {
    const open: number[] = [];
    for (let cell = 0; cell < this.states.length; cell++) if (this.states[cell] === OPEN) open.push(cell);
    for (const cell of this.byEndAndKey(open)) yield this.pane(cell);
  }

  horizon(time: number): number {
    return time + this.gap + this.host.latenessMs + 1;
  }

  foldableFrom(floor: number): number {
    return floor;
  }

  nextDue(watermark: number): number {
    return watermark + 1;
  }

  /** The key's last session that the stretch from `start` to `end` overlaps or abuts. */
  private touching(key: number, start: number, end: number): number {
    const cell = this.tree.floor(key, end);
    return cell !== NO_CELL && this.ends[cell] >= start ? cell : NO_CELL;
  }

  /** Starts a session earlier, merging it with those that it then reaches. */
  private reachBack(key: number, latest: number, start: number): number {
    const starts = this.tree.starts;
    let cell = latest;
    while (start < starts[cell]) {
      const earlier = this.touching(key, start, starts[cell] - 1);
      if (earlier === NO_CELL) {
        starts[cell] = start;
        break;
      }
      this.reopen(earlier);
      this.ends[earlier] = this.ends[cell];
      this.drop(cell);
      this.cells.move(earlier, cell);
      this.mergedInto.set(cell, earlier);
      cell = earlier;
    }
    return cell;
  }

  private isLate(key: number, time: number): boolean {
    if (time <= this.expiredEnds[key] || this.watermark === Infinity) return true;
    return this.horizon(time) <= this.watermark && this.touching(key, time, time + this.gap) === NO_CELL;
  }

  private remembers(key: number): boolean {
    return !this.tree.isEmpty(key) || this.expiredEnds[key] > this.lastForgottenEnd();
  }

  private lastForgottenEnd(): number {
    return this.watermark - REMEMBERED_GAPS * this.gap - this.host.latenessMs - 1;
  }

  private markExpired(key: number, end: number): void {
    this.expiredEnds = withRoom(this.expiredEnds, key + 1, -Infinity);
    this.expiredEnds[key] = Math.max(this.expiredEnds[key], end);
  }

  private create(key: number, start: number, end: number): number {
    // The key may have had a session that is now forgotten, and a chain of stragglers must not reach back into it.
    if (this.watermark > -Infinity && !this.remembers(key)) this.markExpired(key, this.lastForgottenEnd());
    const cell = this.cells.create(key);
    this.ends = withRoom(this.ends, cell + 1);
    this.states = withRoom(this.states, cell + 1);
    this.ends[cell] = end;
    this.states[cell] = OPEN;
    this.tree.insert(key, cell, start);
    this.closing.push(cell, end);
    return cell;
  }

  private takeDue(watermark: number): number[] {
    const due: number[] = [];
    while (this.closing.length && (this.closing.peekValue() as number) < watermark) {
      const cell = this.closing.pop() as number;
      if (this.states[cell] !== OPEN) continue;
      if (this.ends[cell] < watermark) due.push(cell);
      else this.closing.push(cell, this.ends[cell]);
    }
    return due;
  }

  private *byEndAndKey(sessions: number[]): Iterable<number> {
    const { host, cells, ends } = this;
    sessions.sort((a, b) => ends[a] - ends[b]);
    for (let from = 0, to = 0; from < sessions.length; from = to) {
      while (to < sessions.length && ends[sessions[to]] === ends[sessions[from]]) to++;
      // Naming all keys at once would take more memory than their sessions do.
      const tied = sessions.slice(from, to).map((cell) => ({ cell, group: host.groupOf(cells.keys[cell]) }));
      for (const { cell } of tied.sort((a, b) => compareText(a.group, b.group))) yield cell;
    }
  }

  private close(cell: number): void {
    this.states[cell] = CLOSED;
    this.expiring.push(cell, this.ends[cell] + this.host.latenessMs);
  }

  private reopen(cell: number): void {
    if (this.states[cell] !== CLOSED) return;
    this.host.retract(this.pane(cell));
    this.states[cell] = OPEN;
    this.closing.push(cell, this.ends[cell]);
  }

  private drop(cell: number): void {
    this.states[cell] = GONE;
    this.tree.remove(this.cells.keys[cell], cell);
  }

  private pane(cell: number): Panes {
    const window: Window = { start: this.tree.starts[cell], end: this.ends[cell] };
    return { window, cells: [cell], revised: window.end < this.watermark };
  }
}
