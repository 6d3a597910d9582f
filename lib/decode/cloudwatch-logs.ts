import { isUtf8 } from 'node:buffer';
import { BadValueError } from '../core/errors.ts';
import { LIMITS } from '../core/limits.ts';
import { isRow } from '../core/values.ts';
import type { ByteSink } from './byte-sink.ts';

function parseObject(text: string): Record<string, unknown> | undefined {
  if (!text.trimStart().startsWith('{')) return undefined;
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** The message's own members as they were written, so that large integers keep their digits. */
function membersOf(message: unknown): string {
  if (typeof message !== 'string' || !parseObject(message)) return '';
  const members = message
    .trim()
    .slice(1, -1)
    .trim()
    .replace(/[\r\n]/g, ' ');
  return members && `${members},`;
}

function writeMessage(subscription: Record<string, unknown> | undefined, sink: ByteSink, limit: number): void {
  const { messageType, logEvents, logGroup, logStream, owner } = subscription ?? {};
  if (messageType === 'CONTROL_MESSAGE') return;
  if (!Array.isArray(logEvents) || !logEvents.every(isRow)) {
    throw new BadValueError("it is not a CloudWatch Logs message with `logEvents`; check the source's `format`");
  }
  for (const { id, timestamp, message } of logEvents) {
    if ([id, timestamp, message, logGroup, logStream, owner].some((part) => part && typeof part === 'object')) {
      throw new BadValueError('a CloudWatch Logs message has an object where text or a number belongs');
    }
    // Of two members with one name the last counts, so the envelope wins.
    const envelope = JSON.stringify({ id, timestamp, message: message ?? null, logGroup, logStream, owner });
    sink.append(Buffer.from(`{${membersOf(message)}${envelope.slice(1)}\n`));
    if (sink.length > limit) throw new BadValueError(`its log events take over ${LIMITS.unpackedRecordBytes} bytes`);
  }
}

/**
 * Writes each log event of a subscription's message, or of several with a line each, as a line of JSON.
 * Throws a BadValueError for anything else.
 */
export function writeLogEvents(bytes: Buffer, sink: ByteSink): void {
  if (!isUtf8(bytes)) throw new BadValueError('it is not valid UTF-8');
  const limit = sink.length + LIMITS.unpackedRecordBytes;
  const text = bytes.toString();
  const only = parseObject(text);
  if (only) writeMessage(only, sink, limit);
  else for (const [line] of text.matchAll(/\S[^\n]*/g)) writeMessage(parseObject(line), sink, limit);
}
