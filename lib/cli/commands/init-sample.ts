import { InputError } from '../../core/errors.ts';
import { parseNumber } from '../../core/numbers.ts';
import { isRow, type Value } from '../../core/values.ts';
import type { CsvDialect } from '../../decode/csv-layout.ts';
import type { SourcePlan } from '../../flow/plan.ts';
import { type Chunks, peek } from '../../local/file-chunks.ts';
import { findCsvStart } from '../../local/file-csv.ts';
import { CsvExpectation } from '../../local/file-csv-header.ts';
import { type EventLine, EventReader } from '../../local/file-events.ts';
import { openEvents } from '../../local/file-input.ts';
import { fieldsOf } from '../../local/file-names.ts';
import { textOf } from '../../local/file-text.ts';

const HEAD_BYTES = 64 * 1024;
const MOST_EVENTS = 10_000;

const UNKNOWN_SOURCE: SourcePlan = {
  type: 'source',
  name: 'events',
  format: 'csv',
  fields: [],
  time: { mode: 'ingestion' },
  idle: { afterMs: 0, advance: true },
  from: [],
  output: true,
  rename: [],
  remove: [],
  latenessMs: 0,
};

export interface Sample {
  format: SourcePlan['format'];
  csv: CsvDialect | undefined;
  events: number;
  /** The first line that was left out. */
  unreadable: EventLine | undefined;
  /** Each field's values other than null, in the order of the events. */
  values: Map<string, Value[]>;
}

function guessSource(head: Buffer, name: string): SourcePlan {
  const text = head.toString('latin1', 0, HEAD_BYTES);
  if (/^\s*\{\s*"(?:messageType|owner)"[\s\S]*"logEvents"/.test(text))
    return { ...UNKNOWN_SOURCE, format: 'cloudwatchLogs' };
  if (/^\s*(?:\{|\[\s*[{\]])/.test(text)) return { ...UNKNOWN_SOURCE, format: 'json' };
  const { columns = [], delimiter } = findCsvStart(head, true, new CsvExpectation(UNKNOWN_SOURCE, []), name)?.csv ?? {};
  const isEvent = columns.some((cell) => parseNumber(cell) !== undefined || /^\d+[-/.]\d+[-/.]\d/.test(cell));
  return { ...UNKNOWN_SOURCE, delimiter, fields: isEvent ? columns.map((_, i) => [`column${i + 1}`, 'string']) : [] };
}

/** Reads the first events of a file of which nothing is known. */
export async function readSample(stream: Chunks, name: string): Promise<Sample> {
  const text = await textOf(stream, undefined, name);
  const start = await peek(text, HEAD_BYTES, (head, isAll) => (isAll ? guessSource(head, name) : undefined));
  const source = start.answer;
  const { csv, inputs } = await openEvents(start.from(0), source, name);
  let reader: EventReader | undefined;
  const values = new Map<string, Value[]>(csv?.columns.filter(Boolean).map((column) => [column, []]));
  let unreadable: EventLine | undefined;
  let events = 0;
  for await (const { bytes, parts } of inputs) {
    reader ??= new EventReader(UNKNOWN_SOURCE, csv, parts[0].line);
    for (const event of reader.read({ bytes, ...parts[0] }).slice(0, MOST_EVENTS - events)) {
      const row = event.row();
      if (!row) {
        unreadable ??= event;
        continue;
      }
      events++;
      for (const [path, value] of fieldsOf(row)) {
        if (value === null || isRow(value) || Array.isArray(value)) continue;
        if (!values.get(path)?.push(value)) values.set(path, [value]);
      }
    }
    if (events >= MOST_EVENTS) break;
  }
  if (events === 0) throw new InputError(`${name} has no readable event. Give a sample of JSON or CSV, in UTF-8.`);
  return { format: source.format, csv, events, unreadable, values };
}
