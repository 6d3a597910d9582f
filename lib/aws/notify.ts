import pMap from 'p-map';
import { toJson } from '../core/json.ts';
import type { Row } from '../core/values.ts';
import type { Plan } from '../flow/plan.ts';
import type { FiredBy } from '../protocol/ports.ts';
import { type BatchLimits, CONCURRENCY, inBatches, type Leftovers, sendAll } from './batches.ts';
import type { WrittenRow } from './results.ts';
import { rowIdOf } from './tables.ts';

/** The detail of an EventBridge event, or the body of an SNS message. */
export type RowNotification<Fields = Row> = {
  /** The same each time this change is sent. */
  id: string;
  /** The same for every change of this row. */
  rowId: string;
  /** Of two changes of a row, the one with the higher step holds. */
  step: number;
  flow: string;
  version: number;
  output: string;
  firedBy: FiredBy;
  partial: boolean;
  withdrawn: boolean;
  table: string;
  key: { pk: string; sk: string };
  /** Absent if the row is withdrawn, or is too large to send: then read it from `table` by `key`. */
  row?: Fields;
};

export interface Message {
  header: RowNotification;
  body: string;
  bytes: number;
}

/** Sends one batch, and returns the messages that the service did not accept. */
export type Publisher = (messages: Message[]) => Promise<Leftovers<Message>>;

/** The limit of SNS. EventBridge takes more, but not all of its targets do. */
const PUBLISH_BATCH: BatchLimits = { count: 10, bytes: 256 * 1024 };
/** Room for what a publisher puts around the body. */
const ENVELOPE_BYTES = 2048;

export function notifier(plan: Plan, table: string, publish: Publisher): (rows: WrittenRow[]) => Promise<void> {
  function* messages(rows: WrittenRow[]): Generator<Message> {
    for (const { row: result, key } of rows) {
      const { step, output, firedBy, partial, row } = result;
      const rowId = rowIdOf(key);
      const header: RowNotification = {
        id: `${rowId}-${step}`,
        rowId,
        step,
        flow: plan.name,
        version: plan.version,
        output,
        firedBy,
        partial,
        withdrawn: !row,
        table,
        key,
      };
      const whole = row && message(header, toJson({ ...header, row }));
      yield whole && whole.bytes <= PUBLISH_BATCH.bytes ? whole : message(header, JSON.stringify(header));
    }
  }
  return async (rows) => {
    const batches = inBatches(messages(rows), PUBLISH_BATCH);
    await pMap(batches, (batch) => sendAll(batch, publish), { concurrency: CONCURRENCY });
  };
}

function message(header: RowNotification, body: string): Message {
  return { header, body, bytes: Buffer.byteLength(body) + ENVELOPE_BYTES };
}
