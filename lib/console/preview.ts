import { setImmediate as otherWork } from 'node:timers/promises';
import { messageOf } from '../core/errors.ts';
import { SECOND } from '../core/time.ts';
import { type Program, sourcesOf } from '../flow/plan.ts';
import { type RunEvent, runFlow } from '../local/run.ts';
import type { PreviewView, TableKind } from './api.ts';
import { chunksOf, type Samples } from './samples.ts';
import { keptRow, MOST_KEPT_EVENTS, MOST_ROWS, type TableRow } from './table.ts';

/** A half-typed setting, such as `every: 1ms`, can ask for billions of rows. */
const PATIENCE_MS = 10 * SECOND;

interface Collected {
  count: number;
  rows: TableRow[];
}

function collect<Item>(into: Collected, items: Item[], most: number, asRow: (item: Item) => TableRow): void {
  into.count += items.length;
  for (const item of items.slice(0, most - into.rows.length)) into.rows.push(asRow(item));
}

/** One run of the samples through a program in which every node is an output. */
export class Preview {
  readonly done: Promise<void>;
  private readonly outputs: Map<string, Collected>;
  private readonly kept: Record<'late' | 'rejected', Collected> = {
    late: { count: 0, rows: [] },
    rejected: { count: 0, rows: [] },
  };
  private readonly notes: string[] = [];
  private stopAt = Date.now() + PATIENCE_MS;

  constructor(program: Program | undefined, samples: Samples, replay: boolean) {
    this.outputs = new Map(program?.plan.nodes.map(({ name }) => [name, { count: 0, rows: [] }]));
    this.done = program ? this.run(program, samples, replay) : Promise.resolve();
  }

  abandon(): void {
    this.stopAt = -Infinity;
  }

  view(): PreviewView {
    const counts = [...this.outputs].map(([name, { count }]): [string, number] => [name, count]);
    const cut = counts.filter(([, count]) => count > MOST_ROWS).map(([name]) => name);
    const notes = cut.length
      ? [`Only the first ${MOST_ROWS.toLocaleString('en')} rows of ${cut.join(', ')} are listed.`]
      : [];
    return { counts, late: this.kept.late.count, rejected: this.kept.rejected.count, notes: [...this.notes, ...notes] };
  }

  table(kind: TableKind, node: string): TableRow[] {
    return (kind === 'rows' ? this.outputs.get(node) : this.kept[kind])?.rows ?? [];
  }

  private async run(program: Program, samples: Samples, replay: boolean): Promise<void> {
    const inputs = sourcesOf(program.plan).flatMap(({ name: source }) => {
      const sample = samples.of(source);
      return sample ? { source, name: sample.name, stream: chunksOf(sample) } : [];
    });
    try {
      for await (const event of runFlow(program, inputs, replay ? 'replay' : 'complete')) {
        this.take(event);
        await otherWork();
        if (Date.now() < this.stopAt) continue;
        this.notes.push('The preview was stopped before its end, so rows are missing. Try a smaller sample.');
        return;
      }
    } catch (error) {
      this.notes.push(messageOf(error));
    }
  }

  private take(event: RunEvent): void {
    if (event.type === 'warning') this.notes.push(event.message);
    if (event.type === 'rows')
      collect(this.outputs.get(event.output) as Collected, event.items, MOST_ROWS, (item) => item);
    if (event.type !== 'kept') return;
    for (const kept of event.events) collect(this.kept[kept.kind], [kept], MOST_KEPT_EVENTS, keptRow);
  }
}
