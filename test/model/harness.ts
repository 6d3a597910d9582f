import { decode, encode, type Stored } from '../../lib/core/stored.ts';
import type { Row } from '../../lib/core/values.ts';
import { type Input, PADDING } from '../../lib/decode/input.ts';
import { Engine } from '../../lib/engine/engine.ts';
import { type Emission, itemId, type KeptEvent } from '../../lib/engine/items.ts';
import type { Program } from '../../lib/flow/plan.ts';

export interface Line {
  line: string;
  arrival: number;
  lane: string;
  number: number;
}

export function inputOf(lines: Line[]): Input {
  let end = 0;
  const parts = lines.map(({ line, arrival, lane, number }) => {
    end += Buffer.byteLength(line) + 1;
    return { end, arrival, lane, line: number };
  });
  return { bytes: Buffer.from(lines.map(({ line }) => `${line}\n`).join('') + ' '.repeat(PADDING)), parts };
}

/** An engine, and what a reader of its emissions would hold. */
export class Harness {
  engine: Engine;
  readonly kept: KeptEvent[] = [];
  private readonly outputs = new Map<string, Map<string, Row>>();

  constructor(readonly program: Program) {
    this.engine = new Engine(program);
  }

  take(emissions: Iterable<Emission>): void {
    for (const emission of emissions) {
      if (emission.type === 'kept') {
        this.kept.push(...emission.events);
        continue;
      }
      const rows = this.outputs.get(emission.output) ?? new Map();
      this.outputs.set(emission.output, rows);
      for (const item of emission.items) {
        const id = itemId(item);
        if (rows.has(id) !== (emission.change === 'retract')) {
          throw new Error(`${emission.output}: "${emission.change}" does not fit what is out under ${id}`);
        }
        if (!rows.delete(id)) rows.set(id, item.row);
      }
    }
  }

  /** Holds the same rows, and can take more without touching these. */
  copy(): Harness {
    const copy = new Harness(this.program);
    for (const [output, rows] of this.outputs) copy.outputs.set(output, new Map(rows));
    return copy;
  }

  /** Goes on with a new engine, from a snapshot. */
  restart(): void {
    const snapshot = decode<Stored>(encode(this.engine.save()));
    this.engine = new Engine(this.program);
    this.engine.restore(snapshot);
  }

  /** In the order in which they came. */
  rows(output: string): Row[] {
    return [...(this.outputs.get(output)?.values() ?? [])];
  }

  keptLines(kind: KeptEvent['kind']): string[] {
    return this.kept.filter((event) => event.kind === kind).map(({ bytes }) => Buffer.from(bytes).toString());
  }
}
