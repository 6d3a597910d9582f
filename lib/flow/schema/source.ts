import * as z from 'zod/mini';
import { duration, field, fieldName, flag, matching, optional, setting, text } from './parts.ts';
import { timeZone } from './window.ts';

const eventTime = z.strictObject({
  field: setting(field, 'Time field', "The field that holds an event's time.", { examples: ['ts'] }),
  outOfOrderness: optional(
    duration,
    'Out-of-orderness',
    'How long an event may take to arrive. Windows close this much later. Needed unless there is a watermark field.',
    { examples: ['5s'] },
  ),
  watermark: optional(
    field,
    'Watermark field',
    'A field in which the producer says up to when it has sent everything.',
  ),
  unit: optional(z.enum(['s', 'ms', 'us', 'ns']), 'Unit', 'The unit of a time that is a number since 1970.'),
  format: optional(text('a pattern, such as dd/MM/yyyy HH:mm', 100), 'Time format', 'For text that is not ISO 8601.', {
    examples: ['dd/MM/yyyy HH:mm:ss'],
  }),
  timeZone: optional(timeZone, 'Time zone', 'The zone of a time that is written without an offset.', {
    default: 'UTC',
  }),
});

export const sourceSettings = {
  time: setting(
    z.union(
      [
        setting(eventTime, 'Event time', 'The time that is written in the event.'),
        setting(z.enum(['ingestion', 'processing']), 'Clock time', 'When Kinesis received it, or when it was read.'),
      ],
      '{ field, outOfOrderness }, ingestion or processing',
    ),
    'Time',
    "Where an event's time comes from.",
    { examples: [{ field: 'ts', outOfOrderness: '5s' }] },
  ),
  idle: optional(
    z.strictObject(
      {
        after: optional(duration, 'Idle after', 'Open windows are written once the watermark has stood this long.', {
          default: '30s',
        }),
        advance: optional(
          flag,
          'Advance while idle',
          'The watermark follows the clock while every shard is idle. Off by default for event time, and on otherwise.',
        ),
      },
      'a map, such as { after: 30s, advance: false }',
    ),
    'Idleness',
    'What happens when no events come.',
  ),
  format: optional(z.enum(['json', 'csv', 'cloudwatchLogs']), 'Format', 'How events are written.', { default: 'json' }),
  fields: optional(
    z.record(
      fieldName,
      z.enum(['string', 'number', 'decimal', 'boolean', 'time']),
      'a map of names to types, such as { price: decimal }',
    ),
    'Fields',
    'The types of some or all fields. For CSV without a header, also the order of the columns.',
  ),
  encoding: optional(text('an encoding', 40), 'Encoding', 'The encoding of text without a byte-order mark.', {
    default: 'utf-8',
    examples: ['windows-1252'],
  }),
  delimiter: optional(
    matching(/^[\t !#-/:-@[-`{-~]$/, 'one ASCII sign, such as ";" or "|", or "\\t" in double quotes for a tab'),
    'Delimiter',
    'The character between CSV cells.',
    { examples: [';'] },
  ),
  decimalMark: optional(z.enum(['.', ',']), 'Decimal mark', 'The character before the fraction of a number in CSV.'),
};

export type EventTimeSettings = z.infer<typeof eventTime>;
