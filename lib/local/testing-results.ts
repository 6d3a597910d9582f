import { loadValue, storeValue } from '../core/stored.ts';
import { byTimeAndArrival } from '../engine/held-rows.ts';
import { type Emission, type Held, Item, itemId, type KeptEvent } from '../engine/items.ts';
import type { FiredBy } from '../protocol/ports.ts';

interface Written {
  item: Item;
  firedBy: FiredBy;
}

/** What the results table and the kept events would hold. */
export class TestResults {
  readonly kept: KeptEvent[] = [];
  private readonly closed = new Map<string, Map<string, Written>>();
  private readonly provisional = new Map<string, Map<string, Written>>();

  constructor(outputs: string[]) {
    for (const output of outputs) this.closed.set(output, new Map());
  }

  apply(emissions: Iterable<Emission>): void {
    for (const emission of emissions) {
      if (emission.type === 'kept') {
        this.kept.push(...emission.events);
        continue;
      }
      const rows = this.closed.get(emission.output);
      for (const item of emission.items) {
        this.provisional.get(emission.output)?.delete(itemId(item));
        if (emission.change === 'retract') rows?.delete(itemId(item));
        else rows?.set(itemId(item), { item, firedBy: emission.change === 'add' ? 'watermark' : 'late' });
      }
    }
  }

  /** A row that has not changed keeps the reason for which it was first written. */
  replaceProvisional(output: string, emissions: Iterable<Emission>, firedBy: FiredBy): void {
    const before = this.provisional.get(output);
    const rows = new Map<string, Written>();
    for (const emission of emissions) {
      if (emission.type !== 'rows' || emission.change === 'retract') continue;
      for (const item of emission.items) {
        const old = before?.get(itemId(item));
        rows.set(itemId(item), old?.item.json === item.json ? old : { item: detached(item), firedBy });
      }
    }
    this.provisional.set(output, rows);
  }

  /** Provisional rows of a window that has closed without them are withdrawn. */
  withdrawBefore(watermark: number): void {
    for (const rows of this.provisional.values()) {
      for (const [id, { item }] of rows) if (item.time + 1 < watermark) rows.delete(id);
    }
  }

  read(output: string, withProvisional: boolean): Written[] {
    const open = withProvisional ? (this.provisional.get(output) ?? []) : [];
    const rows = new Map([...(this.closed.get(output) ?? []), ...open]);
    return [...rows.values()].sort((a, b) => byTimeAndArrival(a.item, b.item));
  }
}

/** A provisional row may share objects with the flow's state, and a test is free to change the rows that it reads. */
function detached({ held, time, order, window, group }: Item): Item {
  return new Item(loadValue(storeValue(held)) as Held, time, order, window, group);
}
