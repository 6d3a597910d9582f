import stringWidth from 'string-width';
import { isNumeric, type Row } from '../../core/values.ts';
import { cellText, type Entry, fieldNames, fieldOf, type Layout } from './layout.ts';
import { printable } from './terminal.ts';

/** A longer cell is shown whole, but pushes only its own line out of step. */
const WIDEST_COLUMN = 100;

interface Column {
  name: string;
  width: number;
  numeric: boolean;
}

function shown(row: Row, name: string): string {
  const value = fieldOf(row, name);
  return value === undefined ? '' : printable(cellText(value));
}

function widthOf(text: string): number {
  return stringWidth(text.slice(0, 8 * WIDEST_COLUMN));
}

/** Aligned columns that can be printed bit by bit. The header is repeated when the fields change. */
export class TableLayout implements Layout {
  readonly blockRows = 1000;
  private columns: Column[] = [];

  render(entries: Entry[]): string {
    const rows = entries.map(({ row }) => row);
    const names = fieldNames(rows);
    const continues = names.length === this.columns.length && names.every((name, i) => name === this.columns[i].name);
    const gap = this.columns.length ? '\n' : '';
    if (!continues) {
      this.columns = names.map((name) => ({
        name,
        width: widthOf(printable(name)),
        numeric: rows.some((row) => isNumeric(fieldOf(row, name))),
      }));
    }
    const lines = rows.map((row) => names.map((name) => shown(row, name)));
    this.columns.forEach((column, i) => {
      for (const cells of lines) column.width = Math.max(column.width, Math.min(WIDEST_COLUMN, widthOf(cells[i])));
    });
    const body = lines.map((cells) => this.line(cells)).join('');
    if (continues) return body;
    return gap + this.line(names.map(printable)) + this.line(this.columns.map(({ width }) => '─'.repeat(width))) + body;
  }

  private line(cells: string[]): string {
    const padded = cells.map((cell, i) => {
      const padding = ' '.repeat(Math.max(0, this.columns[i].width - widthOf(cell)));
      return this.columns[i].numeric ? padding + cell : cell + padding;
    });
    return `${padded.join('  ').trimEnd()}\n`;
  }
}
