import { keyText, toJson } from '../core/json.ts';
import type { Window } from '../core/time.ts';
import { getField, isNumeric, type Row } from '../core/values.ts';
import type { ChartView } from './api.ts';
import type { TableRow } from './table.ts';

const MOST_SERIES = 8;
const MOST_TIMES = 500;
const ROWS_SEARCHED_FOR_MEASURES = 200;

export interface TimedRow extends TableRow {
  time: number;
  window?: Window;
}

export interface ChartHints {
  /** The fields that tell one line from another, where rows have them. */
  labels: string[];
  /** The fields most worth drawing. */
  measures: string[];
}

interface Line {
  label: string;
  weight: number;
  points: Map<number, { value: number; provisional: boolean }>;
}

function measuresOf(rows: TimedRow[], hints: ChartHints): string[] {
  const found = new Set(
    rows
      .slice(0, ROWS_SEARCHED_FOR_MEASURES)
      .flatMap(({ row }) => Object.keys(row).filter((name) => isNumeric(row[name]) && !hints.labels.includes(name))),
  );
  return [...new Set([...[...found].filter((name) => hints.measures.includes(name)), ...found])];
}

function lineOf(lines: Map<string, Line>, row: Row, labels: string[], measure: string): Line {
  const group = labels.map((name) => getField(row, name)).filter((value) => value !== undefined);
  const key = keyText(group);
  let line = lines.get(key);
  if (!line) {
    const label = group.map((value) => (typeof value === 'string' ? value : toJson(value))).join(', ');
    line = { label: group.length ? label : measure, weight: 0, points: new Map() };
    lines.set(key, line);
  }
  return line;
}

/** The largest groups over the newest times. Rows come newest first; of a group's rows at one time, the largest shows. */
export function chartOf(rows: TimedRow[], hints: ChartHints, wanted: string): ChartView {
  const measures = measuresOf(rows, hints);
  const measure = measures.includes(wanted) ? wanted : measures.at(0);
  if (measure === undefined) return { measures, times: [], series: [], groups: 0 };
  const lines = new Map<string, Line>();
  const seen = new Set<number>();
  for (const { row, window, provisional = false, time: rowTime } of rows) {
    const time = window?.end ?? rowTime;
    if (!seen.has(time) && seen.size === MOST_TIMES) break;
    seen.add(time);
    if (!isNumeric(row[measure])) continue;
    const value = Number(`${row[measure]}`);
    const line = lineOf(lines, row, hints.labels, measure);
    line.weight += Math.abs(value);
    if (value > (line.points.get(time)?.value ?? -Infinity)) line.points.set(time, { value, provisional });
  }
  const times = [...seen].sort((a, b) => a - b);
  const series = [...lines.values()]
    .sort((a, b) => b.weight - a.weight)
    .slice(0, MOST_SERIES)
    .sort((a, b) => a.label.localeCompare(b.label))
    .map(({ label, points }) => ({
      label,
      values: times.map((time) => points.get(time)?.value ?? null),
      provisional: times.flatMap((time, i) => (points.get(time)?.provisional ? [i] : [])),
    }));
  return { measures, measure, times, series, groups: lines.size };
}
