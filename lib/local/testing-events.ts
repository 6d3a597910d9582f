import { InputError } from '../core/errors.ts';
import { toJson } from '../core/json.ts';
import { isRow, toValue } from '../core/values.ts';
import { recordLayout } from '../decode/csv-layout.ts';
import type { Input } from '../decode/input.ts';
import { RecordUnpacker } from '../decode/records.ts';
import type { SourcePlan } from '../flow/plan.ts';
import { csvRecord } from './file-events.ts';

/** Dates become ISO 8601, as they would in a producer's `JSON.stringify`. */
function withoutDates(data: unknown): unknown {
  if (data instanceof Date) return data.toISOString();
  if (Array.isArray(data)) return data.map(withoutDates);
  return isRow(data)
    ? Object.fromEntries(Object.entries(data).map(([name, field]) => [name, withoutDates(field)]))
    : data;
}

function textOf(event: object, source: SourcePlan): string {
  const value = toValue(withoutDates(event));
  if (source.format !== 'csv' || !isRow(value)) return toJson(value);
  const undeclared = Object.keys(value).find((name) => !source.fields.some(([field]) => field === name));
  if (undeclared === undefined) return csvRecord(value, source, recordLayout(source));
  throw new InputError(`A CSV record holds only the source's \`fields\`, and "${undeclared}" is not one of them.`);
}

/** Reads an event as the ingest function would read a record that held it. An object is one event, already unpacked. */
export function recordInput(event: object | string, source: SourcePlan, arrival: number, line: number): Input {
  const isBytes = event instanceof Uint8Array;
  const isRecord = isBytes || typeof event === 'string';
  const unpacker = new RecordUnpacker({
    ...source,
    format: isRecord || source.format === 'csv' ? source.format : 'json',
    encoding: isBytes ? source.encoding : undefined,
  });
  const bytes = isBytes ? Buffer.from(event) : Buffer.from(isRecord ? event : textOf(event, source));
  unpacker.add(bytes.toString('base64'), arrival);
  return unpacker.take(source.name, line);
}
