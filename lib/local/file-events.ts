import { isUtf8 } from 'node:buffer';
import { InputError } from '../core/errors.ts';
import { parseJson, toJson } from '../core/json.ts';
import { isRow, type Row } from '../core/values.ts';
import { isBlank, NEWLINE } from '../decode/bytes.ts';
import { type CsvDialect, recordLayout } from '../decode/csv-layout.ts';
import { CsvScanner } from '../decode/csv-scanner.ts';
import { Lines } from '../decode/scanner.ts';
import type { SourcePlan } from '../flow/plan.ts';
import type { Chunks } from './file-chunks.ts';
import { openLines } from './file-input.ts';
import type { Piece } from './file-pieces.ts';

const NOT_UTF8 = "the line is not UTF-8; set the source's `encoding`";

export interface EventLine {
  /** UTF-8, without its newline. */
  bytes: Buffer;
  line: number;
  /** Its fields as they are written, or undefined if it is unreadable. */
  row(): Row | undefined;
  /** Why it cannot be sent: a record with these bytes would not be read as the file's line is. */
  fault?: string;
}

function jsonRow(bytes: Buffer): Row | undefined {
  try {
    const value = isUtf8(bytes) ? parseJson(bytes.toString()) : null;
    return isRow(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

/** Gives the events of one piece after another. They own their bytes. */
export class EventReader {
  private readonly lines = new Lines();
  private readonly scanner: CsvScanner | undefined;

  constructor(source: Pick<SourcePlan, 'fields'>, csv: CsvDialect | undefined, firstLine = 1) {
    this.lines.nextLine = firstLine;
    this.scanner = csv && new CsvScanner(csv, source.fields);
    for (const [name] of source.fields) this.scanner?.column(name);
  }

  read({ bytes, end, fault }: Piece): EventLine[] {
    const own = Buffer.from(bytes.subarray(0, end));
    if (fault) return [{ bytes: own.subarray(0, -1), line: this.lines.nextLine++, row: () => undefined, fault }];
    return this.scanner ? this.readCsv(this.scanner, bytes, own) : this.readJson(own);
  }

  private readJson(own: Buffer): EventLine[] {
    const events: EventLine[] = [];
    for (let at = 0; at < own.length; this.lines.nextLine++) {
      const bytes = own.subarray(at, own.indexOf(NEWLINE, at));
      if (!bytes.every(isBlank)) events.push({ bytes, line: this.lines.nextLine, row: () => jsonRow(bytes) });
      at += bytes.length + 1;
    }
    return events;
  }

  private readCsv(scanner: CsvScanner, padded: Buffer, own: Buffer): EventLine[] {
    const { lines } = this;
    const events: EventLine[] = [];
    for (let at = 0; at < own.length; ) {
      lines.count = 0;
      lines.faults.clear();
      scanner.begin(padded);
      at = scanner.scan(lines, at, own.length);
      for (let i = 0; i < lines.count; i++) {
        const bytes = own.subarray(lines.starts[i], lines.ends[i]);
        const fault = lines.faults.get(i) ?? (isUtf8(bytes) ? undefined : NOT_UTF8);
        events.push({
          bytes,
          line: lines.numbers[i],
          row: () => (fault ? undefined : scanner.row(bytes.toString())),
          fault,
        });
      }
    }
    return events;
  }
}

/** A row's declared fields as one line of a record. */
export function csvRecord(row: Row, source: SourcePlan, { delimiter, decimalMark }: CsvDialect): string {
  const cells = source.fields.map(([name, type]) => {
    const value = Object.hasOwn(row, name) ? row[name] : null;
    if (value === null) return '';
    const plain = typeof value === 'string' ? value : toJson(value);
    const text = type === 'number' || type === 'decimal' ? plain.replace('.', decimalMark) : plain;
    return /["\r\n]|^\s*$/.test(text) || text.includes(delimiter) ? `"${text.replaceAll('"', '""')}"` : text;
  });
  return cells.join(delimiter);
}

/** Rewrites an event for a record, if the file is laid out in another way than the source's records. */
function relayout(file: CsvDialect, source: SourcePlan): ((event: EventLine) => EventLine) | undefined {
  const record = recordLayout(source);
  const sameCells = file.delimiter === record.delimiter && file.columns.join('\n') === record.columns.join('\n');
  const hasHabits = file.padded || file.trailingCells || file.alwaysQuoted || file.markKnown !== record.markKnown;
  if (sameCells && !hasHabits) return undefined;
  return (event) => {
    const row = event.row();
    return row ? { ...event, bytes: Buffer.from(csvRecord(row, source, record)) } : event;
  };
}

/** A file's events as the source's Kinesis records must hold them: one a line, and CSV in the order of `fields`. */
export async function* eventLines(stream: Chunks, source: SourcePlan, name: string): AsyncIterable<EventLine[]> {
  if (source.format === 'csv' && source.fields.length === 0) {
    throw new InputError(
      `A Kinesis record has no header, so source "${source.name}" must list its columns in \`fields\`.`,
    );
  }
  const { csv, firstLine, pieces } = await openLines(stream, source, name);
  const reader = new EventReader(source, csv, firstLine);
  const rewrite = csv && relayout(csv, source);
  for await (const piece of pieces) {
    const events = reader.read(piece);
    if (events.length > 0) yield rewrite ? events.map(rewrite) : events;
  }
}
