import { InputError } from '../core/errors.ts';
import { NEWLINE } from '../decode/bytes.ts';
import type { CsvDialect } from '../decode/csv-layout.ts';
import { type Input, PADDING } from '../decode/input.ts';
import type { SourcePlan } from '../flow/plan.ts';
import type { Chunks } from './file-chunks.ts';
import { openEvents } from './file-input.ts';
import type { Piece } from './file-pieces.ts';

const SAMPLE_BYTES = 64 * 1024;

export interface RunInput {
  source: string;
  /** The file's name, for messages. */
  name: string;
  stream: Chunks;
}

type Opened = Awaited<ReturnType<typeof openEvents>>;

/** A source's files, read one after another. */
export class Feed {
  csv: CsvDialect | undefined;
  /** A copy of the first events, to show what fields they have. */
  sample: Piece | undefined;
  bytesRead = 0;
  readonly warnings: string[] = [];
  private first: Opened | undefined;
  private readonly inputs = this.read();

  constructor(
    readonly source: SourcePlan,
    private readonly files: RunInput[],
    readonly fieldsInUse: string[],
    private readonly clock: () => number,
  ) {}

  /** Reads as far as the engine must know before it starts, which for JSON is nothing. */
  async prepare(): Promise<void> {
    if (this.source.format !== 'csv' || this.files.length === 0) return;
    this.first = await this.open(0);
    this.csv = this.first.csv;
  }

  async next(): Promise<Input | undefined> {
    return (await this.inputs.next()).value;
  }

  /** Takes effect once a pending `next` is answered. */
  async close(): Promise<void> {
    await this.inputs.return(undefined);
  }

  fileOf(lane: string): string | undefined {
    return this.files.find((_, i) => this.lane(i) === lane)?.name;
  }

  /** Lanes break ties between events, so they sort as the files were given. */
  private lane(index: number): string {
    return `${this.source.name}/${String(index).padStart(6, '0')}`;
  }

  private async open(index: number): Promise<Opened> {
    const { stream, name } = this.files[index];
    const { source, clock, fieldsInUse, csv } = this;
    const opened = await openEvents(stream, source, name, { clock, fieldsInUse, lane: this.lane(index) });
    this.warnings.push(...opened.warnings);
    if (csv && opened.csv && !readsAlike(csv, opened.csv)) {
      throw new InputError(
        `${name} has other columns, another delimiter or another decimal mark than ${this.files[0].name}. Run them separately.`,
      );
    }
    return opened;
  }

  private async *read(): AsyncGenerator<Input, undefined> {
    for (let index = 0; index < this.files.length; index++) {
      const { inputs } = (index === 0 && this.first) || (await this.open(index));
      for await (const input of inputs) {
        const [{ end, fault }] = input.parts;
        this.bytesRead += end;
        if (!fault) this.sample ??= startOf(input.bytes, end);
        yield input;
      }
    }
  }
}

function readsAlike(first: CsvDialect, later: CsvDialect): boolean {
  const sameMark = !later.markKnown || first.decimalMark === later.decimalMark;
  const sameCells = first.delimiter === later.delimiter && (first.padded || !later.padded);
  return sameMark && sameCells && first.columns.join('\n') === later.columns.join('\n');
}

function startOf(bytes: Buffer, length: number): Piece {
  const end = bytes.indexOf(NEWLINE, Math.min(length - 1, SAMPLE_BYTES)) + 1;
  return { bytes: Buffer.from(bytes.subarray(0, end + PADDING)), end };
}
