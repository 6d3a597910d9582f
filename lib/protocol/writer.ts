import { toJson } from '../core/json.ts';
import { digest } from './digest.ts';
import type { Write } from './machine.ts';
import type { FirePorts, KeptRecord, ResultRow } from './ports.ts';

export interface Tally {
  rows: number;
  late: number;
  rejected: number;
  refused: number;
}

/** Stores some of a step's writes. A row that the table cannot hold is kept as rejected, and its key withdrawn. */
export async function store(
  { results, kept }: FirePorts,
  writes: Write[],
  stepAt: number,
  tally: Tally,
): Promise<void> {
  const rows = writes.filter((write): write is ResultRow => 'output' in write);
  const events = writes.filter((write): write is KeptRecord => !('output' in write));
  const refusals = rows.length ? await results.write(rows) : [];
  const refused = refusals.map(({ row, reason }) => refusedRecord(row, reason, stepAt));
  if (events.length || refused.length) await kept.write([...events, ...refused]);
  if (refusals.length) await results.write(refusals.map(({ row }) => ({ ...row, row: undefined, replaceable: true })));
  tally.rows += rows.length - refused.length;
  tally.refused += refused.length;
  for (const { kind } of events) tally[kind]++;
}

function refusedRecord(
  { output, time, window, group, position, row }: ResultRow,
  reason: string,
  keptAt: number,
): KeptRecord {
  return {
    kind: 'rejected',
    node: output,
    reason,
    order: [window?.start ?? time, group.slice(0, 256).toWellFormed(), 0],
    time,
    bytes: Buffer.from(toJson(row ?? null)),
    id: `row-${digest(JSON.stringify([output, time, window?.start, group, position])).toString(36)}`,
    keptAt,
  };
}
