import { messageOf } from '../core/errors.ts';
import { toJson } from '../core/json.ts';
import { isRow, type Row, toValue } from '../core/values.ts';
import { NEWLINE, QUOTE } from '../decode/bytes.ts';
import { recordLayout } from '../decode/csv-layout.ts';
import type { SourcePlan } from '../flow/plan.ts';
import { InvalidRequestError } from './errors.ts';
import { type FieldReader, fieldReader } from './event-text.ts';

/** Plain data for a JSON source, or one line in the source's format, as text or as UTF-8. */
export type OutgoingEvent = object | string | Uint8Array;

/** One event, laid out as the source's records must be. */
export interface OutgoingLine {
  /** UTF-8, without a newline at its end. */
  bytes: Uint8Array;
  /** Its number in the input, for messages. */
  line: number;
  row(): Row | undefined;
  /** Why its file could not read it. */
  fault?: string;
}

const EVENTS_PER_BATCH = 1000;

function lineOf(event: OutgoingEvent, line: number, source: SourcePlan, fieldsOf: FieldReader): OutgoingLine {
  if (typeof event === 'string' || event instanceof Uint8Array) {
    const bytes = Buffer.from(typeof event === 'string' ? event.replace(/\r?\n$/, '') : event);
    const row = (): Row | undefined => fieldsOf(bytes);
    if (source.format === 'csv') {
      return { bytes, line, row, fault: bytes.includes(QUOTE) && !row() ? 'it is not one CSV row' : undefined };
    }
    if (bytes.includes(NEWLINE)) throw new Error('text must be one line');
    return { bytes, line, row };
  }
  if (source.format === 'csv') throw new Error(`source "${source.name}" reads CSV, so give a line of text`);
  const row = toValue(event);
  if (!isRow(row)) throw new Error('it is not an object');
  return { bytes: Buffer.from(toJson(row)), line, row: () => row };
}

/** An event that arrives by itself is passed on at once. */
export async function* linesOf(
  events: Iterable<OutgoingEvent> | AsyncIterable<OutgoingEvent>,
  source: SourcePlan,
): AsyncGenerator<OutgoingLine[]> {
  if (typeof events === 'string') throw new InvalidRequestError('Give a list of events, such as [line].');
  const fieldsOf = fieldReader(source);
  const batchSize = Symbol.asyncIterator in events ? 1 : EVENTS_PER_BATCH;
  let batch: OutgoingLine[] = [];
  let line = 0;
  for await (const event of events) {
    try {
      batch.push(lineOf(event, ++line, source, fieldsOf));
    } catch (cause) {
      yield batch;
      throw new InvalidRequestError(`Event ${line} cannot be sent: ${messageOf(cause)}.`, { cause });
    }
    if (batch.length < batchSize) continue;
    yield batch;
    batch = [];
  }
  yield batch;
}

/**
 * A CSV row that its file could not read may happen to fit the record's columns, and would then be misread.
 * Surplus cells see to it that it is rejected.
 */
function keptUnreadable(bytes: Uint8Array, source: SourcePlan): Uint8Array {
  const { delimiter, columns } = recordLayout(source);
  return Buffer.concat([bytes, Buffer.from(`${delimiter.repeat(columns.length)}(unreadable in its file)`)]);
}

/** Puts a log event back into the message in which a CloudWatch Logs subscription would deliver it. */
function subscriptionMessage(event: Row): Uint8Array {
  const {
    logGroup = null,
    logStream = null,
    owner = null,
    id = null,
    timestamp = null,
    message = toJson(event),
  } = event;
  const logEvents = [{ id, timestamp, message }];
  return Buffer.from(toJson({ messageType: 'DATA_MESSAGE', owner, logGroup, logStream, logEvents }));
}

/** What goes into the record for this event. */
export function recordBytes(event: OutgoingLine, source: SourcePlan, fieldsOf: FieldReader): Uint8Array {
  const { bytes, fault } = event;
  if (source.format === 'csv' && fault !== undefined && fieldsOf(bytes)) return keptUnreadable(bytes, source);
  const logEvent = source.format === 'cloudwatchLogs' && event.row();
  return logEvent && !Object.hasOwn(logEvent, 'logEvents') ? subscriptionMessage(logEvent) : bytes;
}
