import { compareText } from '../../core/order.ts';
import { isoTime } from '../../core/time.ts';
import type { ResultRow } from '../../protocol/ports.ts';
import { labelled } from './labelled.ts';
import type { RowWriter } from './row-writer.ts';

function inReadingOrder(a: ResultRow, b: ResultRow): number {
  return (
    compareText(a.output, b.output) ||
    Number(!b.row) - Number(!a.row) ||
    a.time - b.time ||
    compareText(a.group, b.group) ||
    compareText(a.position, b.position)
  );
}

/** Prints rows as the fire function stored them. Each output, and its withdrawn rows, get a table of their own. */
export async function printStoredRows(out: RowWriter, rows: ResultRow[]): Promise<void> {
  let section: string | undefined;
  for (const { output, firedBy, partial, row, time, group } of rows.toSorted(inReadingOrder)) {
    if (section !== `${!row} ${output}`) await out.flush();
    section = `${!row} ${output}`;
    const labels = { output, firedBy, ...(partial && { partial }) };
    await out.write([
      row ? labelled(out.format, labels, row) : { ...labels, withdrawn: true, time: isoTime(time), group },
    ]);
  }
  await out.flush();
}
