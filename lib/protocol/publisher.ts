import type { Stored } from '../core/stored.ts';
import type { Row } from '../core/values.ts';
import type { Preview } from '../engine/engine.ts';
import { holdbackAfter } from '../engine/graph.ts';
import { type Item, itemId, type Rows } from '../engine/items.ts';
import { outputsOf, type Plan } from '../flow/plan.ts';
import { digest } from './digest.ts';
import type { NumberedStep, Provisional } from './journal.ts';
import type { FiredBy, ResultRow } from './ports.ts';
import { ProvisionalRows, type RowName } from './provisional-rows.ts';

export type SavedPublisher = [output: string, rows: Stored][];

interface Outlet {
  revisable: boolean;
  holdbackMs: number;
  /** Rows taken back in this step. Those that nothing replaces are withdrawn at its end. */
  retracted: Map<string, Item>;
}

/** Digits that sort as text: a letter for how many, then the number. */
export function sortable(count: number): string {
  const digits = Math.max(0, count).toFixed(0);
  return String.fromCharCode(96 + digits.length) + digits;
}

/** Compares the engine's rows with what was written before, and decides what to write and its `firedBy`. */
export class Publisher {
  private readonly outlets: Map<string, Outlet>;
  private readonly provisional: Map<string, ProvisionalRows>;

  constructor(plan: Plan, saved: SavedPublisher = []) {
    this.outlets = new Map(
      outputsOf(plan).map(({ name, latenessMs }) => [
        name,
        { revisable: latenessMs > 0, holdbackMs: holdbackAfter(plan, name), retracted: new Map() },
      ]),
    );
    this.provisional = new Map(saved.map(([output, rows]) => [output, new ProvisionalRows(rows)]));
  }

  *final(at: NumberedStep, output: string, { change, items }: Rows): Iterable<ResultRow> {
    const { revisable, retracted } = this.outlets.get(output) as Outlet;
    for (const item of items) {
      if (change === 'retract') {
        retracted.set(itemId(item), item);
        continue;
      }
      this.provisional.get(output)?.delete(item);
      const before = retracted.size ? retracted.get(itemId(item)) : undefined;
      if (before) retracted.delete(itemId(item));
      if (before && before.json === item.json) continue;
      yield resultRow(at, output, item, item.row, change === 'revise' ? 'late' : 'watermark', revisable);
    }
  }

  /** After the step's final rows: withdraws what they left standing in closed windows. */
  *withdrawals(at: NumberedStep): Iterable<ResultRow> {
    for (const [output, { retracted }] of this.outlets) {
      for (const item of retracted.values()) yield resultRow(at, output, item, undefined, 'late', true);
      retracted.clear();
    }
    for (const [output, rows] of this.provisional) {
      const outlet = this.outlets.get(output);
      // Nothing will ever complete the provisional rows of an output that was renamed or removed.
      const limit = outlet ? at.step.watermark - outlet.holdbackMs : Infinity;
      for (const name of rows.takeBefore(limit)) yield resultRow(at, output, name, undefined, 'watermark', true);
      if (!outlet) this.provisional.delete(output);
    }
  }

  /** Writes the previewed rows that differ from the last preview's, and withdraws those that are gone. */
  *preview(
    at: NumberedStep,
    causes: Map<string, Provisional>,
    { emissions, isIncrement }: Preview,
    rewriteAll: boolean,
  ): Iterable<ResultRow | undefined> {
    for (const output of causes.keys()) {
      if (!this.provisional.has(output)) this.provisional.set(output, new ProvisionalRows());
      if (!isIncrement) this.provisional.get(output)?.doubtAll();
    }
    for (const emission of emissions) {
      if (emission.type !== 'rows') continue;
      const { output, items } = emission;
      const firedBy = causes.get(output) as Provisional;
      const rows = this.provisional.get(output) as ProvisionalRows;
      for (const item of items) {
        // The lowest bit marks an idle row, which says more than the same row written early.
        const stamp = digest(item.json) * 2 + (firedBy === 'idle' ? 1 : 0);
        const before = rows.stampOf(item);
        const unchanged = !rewriteAll && (before === stamp || (firedBy === 'early' && before === stamp + 1));
        rows.set(item, unchanged ? (before as number) : stamp);
        yield unchanged ? undefined : resultRow(at, output, item, item.row, firedBy, true);
      }
    }
    for (const [output, firedBy] of causes) {
      const gone = isIncrement ? undefined : this.provisional.get(output)?.takeDoubted();
      for (const name of gone ?? []) yield resultRow(at, output, name, undefined, firedBy, true);
    }
  }

  save(): SavedPublisher {
    return [...this.provisional].map(([output, rows]) => [output, rows.save()]);
  }
}

function resultRow(
  { index, step }: NumberedStep,
  output: string,
  { time, order, window, group }: RowName,
  row: Row | undefined,
  firedBy: FiredBy,
  replaceable: boolean,
): ResultRow {
  const position = group === undefined ? `${sortable(order[0])} ${order[1]} ${sortable(order[2])}` : sortable(order[2]);
  const partial = window !== undefined && window.start < step.partialBefore;
  return { output, time, window, group: group ?? '[]', position, row, firedBy, partial, step: index, replaceable };
}
