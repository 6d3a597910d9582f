import { toJson } from '../../core/json.ts';
import type { Row, Value } from '../../core/values.ts';
import type { JsonBytes } from '../../engine/items.ts';

/** A row that may already know its JSON, and parse its fields only when asked. */
export interface Entry {
  readonly row: Row;
  readonly json?: string;
  readonly bytes?: JsonBytes;
}

/** Turns one block of rows after another into whole lines of text. */
export interface Layout {
  /** How many rows it wants to see at once. */
  readonly blockRows: number;
  /** Bytes last until the next call. */
  render(entries: Entry[]): string | Uint8Array;
}

/** Text as it is, and any other value as JSON. */
export function cellText(value: Value): string {
  return typeof value === 'string' ? value : toJson(value);
}

/** Every field of the rows, in the order of first appearance. */
export function fieldNames(rows: Row[]): string[] {
  const names = new Set<string>();
  for (const row of rows) for (const name of Object.keys(row)) names.add(name);
  return [...names];
}

export function fieldOf(row: Row, name: string): Value | undefined {
  return Object.hasOwn(row, name) ? row[name] : undefined;
}
