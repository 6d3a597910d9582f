import type { Stored } from '../../core/stored.ts';
import { isoTime } from '../../core/time.ts';
import { BATCH_SIZE } from '../../decode/column.ts';
import type { DedupePlan } from '../../flow/plan.ts';
import type { Rows } from '../items.ts';
import type { Gate, Inlet, View } from '../stages/frame.ts';
import { withRoom } from '../tables/arrays.ts';
import { KeyTable } from '../tables/key-table.ts';
import { PageReader, PageWriter } from '../tables/pages.ts';
import { TimeTree } from '../tables/time-tree.ts';
import type { Operator } from './operator.ts';

/** Lets the first event of an id through. An id is remembered until a repeat would be late in every node behind. */
export class Dedupe implements Operator {
  readonly gate: Gate = { open: new Uint8Array(BATCH_SIZE), behind: [] };
  size = 0;
  private watermark = -Infinity;
  private ids: KeyTable;
  /** The times at which each id was let through. */
  private passes = new TimeTree();
  private idOfPass = new Int32Array(0);
  private sizeWhenCopied = 0;

  constructor(private readonly node: DedupePlan) {
    this.ids = new KeyTable(node.by.length);
  }

  inlet({ frame, column }: View): Inlet {
    const { name, by, withinMs } = this.node;
    const columns = by.map((field) => column(field));
    const ids = new Int32Array(BATCH_SIZE);
    const open = this.gate.open;
    return {
      accept: (picks) => {
        this.ids.assign(columns, picks, ids);
        for (let n = 0; n < picks.size; n++) {
          const i = picks.rows[n];
          const time = frame.times[i];
          open[i] = 0;
          if (time < this.watermark && this.horizon(time) <= this.watermark) {
            frame.miss(i, `node "${name}" had passed its time; the watermark was ${isoTime(this.watermark)}`);
            continue;
          }
          const nearest = this.passes.floor(ids[n], time + withinMs);
          if (nearest >= 0 && this.passes.starts[nearest] >= time - withinMs) continue;
          this.remember(ids[n], time);
          open[i] = 1;
        }
      },
      horizon: (time) => this.horizon(time),
      foldableFrom: () => Infinity,
    };
  }

  advance(watermark: number): Rows[] {
    const moved = watermark > this.watermark;
    this.watermark = watermark;
    if (moved && watermark < Infinity && this.size > this.sizeWhenCopied * 2 + 256)
      this.restore(this.save(), watermark);
    return [];
  }

  peek(): Rows[] {
    return [];
  }

  nextDue(): number {
    return Infinity;
  }

  save(): Stored {
    const saved = new PageWriter();
    const neededFrom = this.oldestNeeded();
    for (let pass = 0; pass < this.size; pass++) {
      if (this.passes.starts[pass] < neededFrom) continue;
      const values = saved.next();
      this.ids.save(this.idOfPass[pass], values);
      values.push(this.passes.starts[pass]);
    }
    return saved.finish();
  }

  restore(stored: Stored, watermark: number): void {
    const width = this.node.by.length;
    const saved = new PageReader(stored, width + 1);
    this.watermark = watermark;
    this.ids = new KeyTable(width);
    this.passes = new TimeTree();
    this.size = 0;
    while (saved.next()) this.remember(this.ids.load(saved.values, saved.at), saved.values[saved.at + width] as number);
    this.sizeWhenCopied = this.size;
  }

  private horizon(time: number): number {
    return Math.max(time + this.node.withinMs + 1, ...this.gate.behind.map((inlet) => inlet.horizon(time)));
  }

  /** The horizon never falls as time rises, so halving finds the first time that is not late. */
  private oldestNeeded(): number {
    let late = this.watermark;
    for (let pass = 0; pass < this.size; pass++) late = Math.min(late, this.passes.starts[pass]);
    if (late === -Infinity || this.horizon(late) > this.watermark) return -Infinity;
    for (let timely = this.watermark; timely - late > 1 && timely < Infinity; ) {
      const middle = Math.floor((late + timely) / 2);
      if (this.horizon(middle) > this.watermark) timely = middle;
      else late = middle;
    }
    return late - this.node.withinMs;
  }

  private remember(id: number, time: number): void {
    this.idOfPass = withRoom(this.idOfPass, this.size + 1);
    this.idOfPass[this.size] = id;
    this.passes.insert(id, this.size++, time);
  }
}
