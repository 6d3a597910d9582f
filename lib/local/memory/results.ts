import { toJson } from '../../core/json.ts';
import type { KeptEvents, KeptRecord, ResultRow, Results } from '../../protocol/ports.ts';

export function identityOf({ output, time, window, group, position }: ResultRow): string {
  return `${output}\n${time}\n${window?.start}\n${window?.end}\n${group}\n${position}`;
}

/** The results table of one version of a flow. */
export class MemoryResults implements Results {
  /** By identity, the marks of withdrawn rows included. */
  readonly items = new Map<string, ResultRow>();

  /** A row whose JSON is longer than `maxRowBytes` is refused. */
  constructor(private readonly maxRowBytes = Infinity) {}

  async write(rows: ResultRow[]): Promise<{ row: ResultRow; reason: string }[]> {
    const refused: { row: ResultRow; reason: string }[] = [];
    for (const row of rows) {
      if (this.fits(row)) this.store(row);
      else refused.push({ row, reason: `the row is larger than ${this.maxRowBytes} bytes` });
    }
    return refused;
  }

  /** The rows that a reader sees, by time. */
  rows(output?: string): ResultRow[] {
    return [...this.items.values()]
      .filter((item) => item.row && (output === undefined || item.output === output))
      .sort((a, b) => a.time - b.time || (identityOf(a) < identityOf(b) ? -1 : 1));
  }

  private fits({ row }: ResultRow): boolean {
    return !row || this.maxRowBytes === Infinity || Buffer.byteLength(toJson(row)) <= this.maxRowBytes;
  }

  private store(row: ResultRow): void {
    const identity = identityOf(row);
    const outdated = row.replaceable && row.step < (this.items.get(identity)?.step ?? -Infinity);
    if (!outdated) this.items.set(identity, row);
  }
}

export class MemoryKeptEvents implements KeptEvents {
  private readonly items = new Map<string, KeptRecord>();

  async write(events: KeptRecord[]): Promise<void> {
    for (const event of events) {
      this.items.set(`${event.kind} ${event.keptAt} ${event.id}`, { ...event, bytes: Buffer.from(event.bytes) });
    }
  }

  events(kind?: KeptRecord['kind']): KeptRecord[] {
    return [...this.items.values()].filter((event) => kind === undefined || event.kind === kind);
  }
}
