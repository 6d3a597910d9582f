import { toJson } from '../../core/json.ts';
import { isoTime } from '../../core/time.ts';
import { getField, type Row, replaceField, type Value } from '../../core/values.ts';
import { recordLayout } from '../../decode/csv-layout.ts';
import type { Plan, SourcePlan } from '../../flow/plan.ts';
import { csvRecord, type EventLine } from '../file-events.ts';

/** An event of the sample, which can be written again for any time and any pass through the sample. */
export interface Template {
  /** As the producer sends it. */
  bytes: number;
  render(time: number, pass: number): string;
}

/** Private-use characters, which JSON and CSV write as they are. */
const TIME = '\uf8f0\uf8f1';
const PASS = '\uf8f0\uf8f2';

/** The fields that must differ on each pass, or repeats would be duplicates, join one another or never end a session. */
export function identifyingFields(plan: Plan): string[] {
  const fields = plan.nodes.flatMap((node) => {
    if (node.type === 'dedupe') return node.by;
    if (node.type === 'join') return node.on.flat();
    return 'window' in node && node.window.type === 'session' ? node.groupBy : [];
  });
  return [...new Set(fields)];
}

function timeFields({ time }: SourcePlan): string[] {
  if (time.mode === 'event') return [time.field];
  return time.mode === 'producer' ? [time.field, time.watermark] : [];
}

/** The result spells a number if the id did, so it still fits a declared type. */
function freshId(id: Value | undefined): Value | undefined {
  const isWhole = typeof id === 'bigint' || Number.isInteger(id);
  return typeof id === 'string' || isWhole ? `${id}${PASS}` : id;
}

export function templateOf(event: EventLine, source: SourcePlan, ids: string[]): Template {
  const bytes = event.bytes.length;
  let row: Row | undefined = event.row();
  if (!row) return { bytes, render: () => event.bytes.toString() };
  for (const field of ids) row = replaceField(row, field, freshId(getField(row, field)));
  // ISO 8601 is understood whatever unit, format or zone the source states.
  for (const field of timeFields(source)) row = replaceField(row, field, TIME);
  const line = source.format === 'csv' ? csvRecord(row, source, recordLayout(source)) : toJson(row);
  const pieces = line.split(TIME);
  const hasIds = line.includes(PASS);
  return {
    bytes,
    render(time, pass) {
      const stamped = pieces.join(isoTime(time));
      return hasIds ? stamped.replaceAll(PASS, `${pass}`.padStart(6, '0')) : stamped;
    },
  };
}
