import type { Row } from '../../core/values.ts';
import { CsvLayout } from './csv.ts';
import { JsonLinesLayout } from './json-lines.ts';
import type { Entry, Layout } from './layout.ts';

export type Format = 'table' | 'jsonl' | 'csv';

/** Like standard output, it must be done with a chunk when it calls back. */
type Destination = NodeJS.WritableStream & { isTTY?: boolean };

/** Prints rows in large writes, and never runs ahead of a slow reader. */
export class RowWriter {
  private block: Entry[] = [];

  private constructor(
    readonly format: Format,
    private readonly layout: Layout,
    private readonly destination: Destination,
  ) {}

  /** Without a format, a terminal gets a table and anything else JSON Lines. */
  static async open(format?: Format, destination: Destination = process.stdout): Promise<RowWriter> {
    const onTerminal = destination.isTTY === true;
    const chosen = format ?? (onTerminal ? 'table' : 'jsonl');
    if (chosen === 'table') return new RowWriter(chosen, new (await import('./table.ts')).TableLayout(), destination);
    return new RowWriter(chosen, new (chosen === 'csv' ? CsvLayout : JsonLinesLayout)(onTerminal), destination);
  }

  /** May hold the last rows back until `flush`. */
  write(rows: Iterable<Row>): Promise<void> {
    return this.writeEntries(Array.from(rows, (row) => ({ row })));
  }

  /** Takes the engine's items as they are. */
  async writeEntries(entries: Entry[]): Promise<void> {
    for (let at = 0; at < entries.length; at++) {
      if (this.block.push(entries[at]) >= this.layout.blockRows) await this.flush();
    }
  }

  async flush(): Promise<void> {
    if (!this.block.length) return;
    const text = this.layout.render(this.block);
    this.block = [];
    await new Promise<void>((resolve, reject) => {
      this.destination.write(text, (error) => (error ? reject(error) : resolve()));
    });
  }
}
