import { toJson } from '../../core/json.ts';
import type { Entry, Layout } from './layout.ts';
import { printable } from './terminal.ts';

export class JsonLinesLayout implements Layout {
  readonly blockRows = 1000;

  constructor(private readonly onTerminal: boolean) {}

  render(entries: Entry[]): string {
    let text = '';
    for (const entry of entries) {
      text += `${this.onTerminal ? printable(toJson(entry.row)) : (entry.json ?? toJson(entry.row))}\n`;
    }
    return text;
  }
}
