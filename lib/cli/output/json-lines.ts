import { toJson } from '../../core/json.ts';
import type { Row } from '../../core/values.ts';
import type { Layout } from './layout.ts';
import { printable } from './terminal.ts';

export class JsonLinesLayout implements Layout {
  readonly blockRows = 1000;

  constructor(private readonly onTerminal: boolean) {}

  render(rows: Row[]): string {
    let text = '';
    for (const row of rows) text += `${this.onTerminal ? printable(toJson(row)) : toJson(row)}\n`;
    return text;
  }
}
