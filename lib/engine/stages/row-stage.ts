import type { Order } from '../../core/order.ts';
import type { Window } from '../../core/time.ts';
import { getField } from '../../core/values.ts';
import { BATCH_SIZE, type Column } from '../../decode/column.ts';
import type { Emission, Item, KeptEvent, Rows } from '../items.ts';
import { computed } from './columns.ts';
import { EVERY_ROW, type View } from './frame.ts';
import { Stage } from './stage.ts';

/** Carries a stateful node's rows to the nodes after it. */
export class RowStage extends Stage {
  readonly view: View;
  private items: Item[] = [];

  constructor(private readonly node: string) {
    super();
    const columns = new Map<string, Column>();
    this.view = {
      frame: this,
      mask: EVERY_ROW,
      gates: [],
      verbatim: undefined,
      hold: (i) => this.items[i].held,
      column: (field) => {
        const column = columns.get(field) ?? computed(this.view, field, (i) => getField(this.items[i].row, field));
        columns.set(field, column);
        return column;
      },
    };
  }

  *push({ change, items }: Rows): Iterable<Emission> {
    for (let from = 0; from < items.length; from += BATCH_SIZE) {
      this.items = items.slice(from, from + BATCH_SIZE);
      this.begin(this.items.length);
      for (let i = 0; i < this.count; i++) this.times[i] = this.items[i].time;
      this.evaluate();
      yield* this.deliver(0, this.count, change);
    }
  }

  order(i: number): Order {
    return this.items[i].order;
  }

  window(i: number): Window | undefined {
    return this.items[i].window;
  }

  group(i: number): string | undefined {
    return this.items[i].group;
  }

  protected override item(i: number, view: View): Item {
    const isUnchanged = view.hold === this.view.hold;
    return isUnchanged ? this.items[i] : super.item(i, view);
  }

  protected keep(i: number, kind: KeptEvent['kind'], reason: string): KeptEvent {
    const { order, time, row, json } = this.items[i];
    return { kind, node: this.node, reason, order, time, bytes: Buffer.from(json), event: row };
  }
}
