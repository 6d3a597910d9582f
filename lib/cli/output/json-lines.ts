import { toJson } from '../../core/json.ts';
import { ByteSink } from '../../decode/byte-sink.ts';
import type { Entry, Layout } from './layout.ts';
import { printable } from './terminal.ts';

export class JsonLinesLayout implements Layout {
  readonly blockRows = 1000;
  private readonly sink = new ByteSink();

  constructor(private readonly onTerminal: boolean) {}

  render(entries: Entry[]): string | Uint8Array {
    const { sink, onTerminal } = this;
    let text = '';
    sink.length = 0;
    for (const entry of entries) {
      const bytes = onTerminal ? undefined : entry.bytes;
      if (!bytes) {
        text += `${onTerminal ? printable(toJson(entry.row)) : (entry.json ?? toJson(entry.row))}\n`;
        continue;
      }
      if (text) sink.appendText(text);
      text = '';
      sink.appendSpan(bytes.page.view, bytes.start, bytes.end);
      sink.endLine();
    }
    if (sink.length === 0) return text;
    sink.appendText(text);
    return sink.written();
  }
}
