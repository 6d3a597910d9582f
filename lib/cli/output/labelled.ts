import { putField, type Row } from '../../core/values.ts';
import type { Format } from './row-writer.ts';

/** A row with facts about it. JSON nests the row; in columns, a label yields its name to a field that has it. */
export function labelled(format: Format, labels: Row, row: Row): Row {
  if (format === 'jsonl') return { ...labels, row };
  const flat: Row = {};
  for (const [label, value] of Object.entries(labels)) {
    let name = label;
    while (Object.hasOwn(row, name)) name = `_${name}`;
    putField(flat, name, value);
  }
  return { ...flat, ...row };
}
