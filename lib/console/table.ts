import { toJson } from '../core/json.ts';
import { isNumeric, type Row, type Value } from '../core/values.ts';
import type { KeptEvent } from '../engine/items.ts';
import { PAGE_ROWS, type TablePage } from './api.ts';

/** The most rows of one table that the console holds. */
export const MOST_ROWS = 200_000;
export const MOST_KEPT_EVENTS = 1000;
const MOST_COLUMNS = 100;
const CELL_CHARACTERS = 2000;

export interface TableRow {
  readonly row: Row;
  mark?: string;
  provisional?: boolean;
}

function cellOf(value: Value | undefined): string | null {
  if (value === null) return null;
  const text = typeof value === 'string' || value === undefined ? (value ?? '') : toJson(value);
  return text.length > CELL_CHARACTERS ? `${text.slice(0, CELL_CHARACTERS).toWellFormed()}…` : text;
}

/** Cells travel as text, so that the page rounds no large integer or decimal. */
export function tablePage(all: readonly TableRow[], wanted: number): TablePage {
  const offset = Math.max(0, Math.min(wanted, all.length - PAGE_ROWS));
  const rows = all.slice(offset, offset + PAGE_ROWS);
  const numeric = new Map<string, boolean>();
  for (const { row } of rows) {
    for (const [name, value] of Object.entries(row)) {
      numeric.set(name, (numeric.get(name) ?? true) && (value === null || isNumeric(value)));
    }
  }
  // The window's times are wide and repeat, so they go last.
  const isWindowField = ([name]: [string, boolean]): number => Number(/^window[A-Z]/.test(name));
  const columns = [...numeric]
    .sort((a, b) => isWindowField(a) - isWindowField(b))
    .slice(0, MOST_COLUMNS)
    .map(([name, numeric]) => ({ name, numeric }));
  return {
    columns,
    total: all.length,
    offset,
    rows: rows.map(({ row, mark, provisional }) => ({
      cells: columns.map(({ name }) => cellOf(Object.hasOwn(row, name) ? row[name] : undefined)),
      mark,
      provisional,
    })),
  };
}

export function keptRow({ node, reason, event }: Pick<KeptEvent, 'node' | 'reason' | 'event'>): TableRow {
  return { row: { node, reason, event } };
}
