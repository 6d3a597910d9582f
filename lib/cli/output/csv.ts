import { describeValue } from '../../core/json.ts';
import type { Value } from '../../core/values.ts';
import { UsageError } from '../usage-error.ts';
import { cellText, type Entry, fieldNames, fieldOf, type Layout } from './layout.ts';
import { printable } from './terminal.ts';

const STARTS_FORMULA = /^(?:[\t\r\n]|\s*[=+\-@＝＋－＠])/;
const NEGATIVE_NUMBER = /^-\d+(?:\.\d+)?(?:e[+-]?\d+)?$/;
/** Spreadsheets in many countries split at semicolons. */
const NEEDS_QUOTES = /[",;\t\r\n]|^$/;

/** RFC 4180. Null is an empty cell, and empty text is `""`. */
export class CsvLayout implements Layout {
  readonly blockRows = 10_000;
  private columns: Set<string> | undefined;

  constructor(private readonly onTerminal: boolean) {}

  render(entries: Entry[]): string {
    const rows = entries.map(({ row }) => row);
    const names = fieldNames(rows);
    const header = this.columns ? '' : this.line(names);
    this.columns ??= new Set(names);
    const columns = [...this.columns];
    const stranger = names.find((name) => !this.columns?.has(name));
    if (stranger !== undefined) {
      throw new UsageError(
        `A row has the field ${describeValue(stranger)}, which the rows that made the CSV header lacked. ` +
          'Use --format jsonl for rows whose fields vary.',
      );
    }
    return header + rows.map((row) => this.line(columns.map((name) => fieldOf(row, name) ?? null))).join('');
  }

  private line(values: Value[]): string {
    return `${values.map((value) => this.cell(value)).join(',')}\n`;
  }

  private cell(value: Value): string {
    if (value === null) return '';
    let text = cellText(value);
    if (STARTS_FORMULA.test(text) && !NEGATIVE_NUMBER.test(text)) text = `'${text}`;
    if (this.onTerminal) text = printable(text);
    return NEEDS_QUOTES.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
  }
}
