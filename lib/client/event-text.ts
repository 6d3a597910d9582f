import { isUtf8 } from 'node:buffer';
import { parseJson } from '../core/json.ts';
import { isRow, type Row, toValue } from '../core/values.ts';
import { recordLayout } from '../decode/csv-layout.ts';
import { CsvScanner } from '../decode/csv-scanner.ts';
import { Decoder } from '../decode/decoder.ts';
import { inputOfText } from '../decode/input.ts';
import type { SourcePlan } from '../flow/plan.ts';

/** Gives the fields of one event as a record holds it, or undefined if it is unreadable. */
export type FieldReader = (bytes: Uint8Array) => Row | undefined;

export const lenientText = (bytes: Uint8Array): string => new TextDecoder().decode(bytes);

function jsonFields(text: string): Row | undefined {
  try {
    const value = toValue(parseJson(text));
    return isRow(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

function csvFields(source: SourcePlan): (text: string) => Row | undefined {
  const scanner = new CsvScanner(recordLayout(source), source.fields);
  const decoder = new Decoder(scanner);
  return (text) => {
    const batches = [...decoder.batches(inputOfText(text, { arrival: 0, lane: '' }))];
    const { count, faults } = decoder.lines;
    return batches.length === 1 && count === 1 && !faults.size ? scanner.row(text) : undefined;
  };
}

/** Without a source, events are rows that a node made, and those are JSON. */
export function fieldReader(source: SourcePlan | undefined): FieldReader {
  const read = source?.format === 'csv' ? csvFields(source) : jsonFields;
  return (bytes) => (isUtf8(bytes) ? read(lenientText(bytes)) : undefined);
}
