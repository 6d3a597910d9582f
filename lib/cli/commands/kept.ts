import { isUtf8 } from 'node:buffer';
import type { Kept } from '../../client/client.ts';
import { isoTime } from '../../core/time.ts';
import type { Row } from '../../core/values.ts';
import { type Format, RowWriter } from '../output/row-writer.ts';
import { note } from '../output/terminal.ts';
import { type RangeOptions, rangeOf } from '../range-options.ts';
import { type TargetOptions, withClient } from '../target.ts';

interface KeptOptions extends TargetOptions, RangeOptions {
  format?: Format;
}

function shown({ event, reason, node, time, keptAt, bytes }: Kept, format: Format): Row {
  if (format === 'table') return { keptAt: isoTime(keptAt), node, reason, event };
  const row = { event, reason, node, time: time === undefined ? null : isoTime(time), keptAt: isoTime(keptAt) };
  // Bytes that are not text would be lost in `event`.
  const base64 = isUtf8(bytes) ? null : Buffer.from(bytes).toString('base64');
  return base64 === null && format === 'jsonl' ? row : { ...row, base64 };
}

function printKept(kind: Kept['kind'], options: KeptOptions): Promise<number> {
  const range = rangeOf(options);
  return withClient(options, async (client) => {
    const out = await RowWriter.open(options.format);
    let found = false;
    for await (const kept of client[kind](range)) {
      found = true;
      await out.write([shown(kept, out.format)]);
    }
    await out.flush();
    if (!found && out.format === 'table') note(`No ${kind} events.`);
  });
}

export function lateCommand(options: KeptOptions): Promise<number> {
  return printKept('late', options);
}

export function rejectedCommand(options: KeptOptions): Promise<number> {
  return printKept('rejected', options);
}
