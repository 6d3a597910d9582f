import * as z from 'zod/mini';
import { duration, optional, setting, text } from './parts.ts';

export const timeZone = text('a time zone, such as Europe/Paris', 100);

const size = setting(duration, 'Size', 'How long each window is.', { examples: ['1h'] });

const timing = {
  allowedLateness: optional(duration, 'Allowed lateness', 'How long a late event may still revise a closed window.', {
    default: '0s',
  }),
  early: optional(duration, 'Early rows', "Writes an open window's rows at this interval.", { examples: ['10s'] }),
};

const alignment = {
  offset: optional(duration, 'Offset', 'Shifts the start of every window, either way.', { default: '0s' }),
  timeZone: optional(timeZone, 'Time zone', 'Aligns windows to local time, so a day may have 23 or 25 hours.', {
    default: 'UTC',
    examples: ['Europe/Paris'],
  }),
  ...timing,
};

export const window = z.discriminatedUnion(
  'type',
  [
    setting(
      z.strictObject({ type: z.literal('tumbling'), size, ...alignment }),
      'Tumbling window',
      'Windows of one size, back to back.',
    ),
    setting(
      z.strictObject({
        type: z.literal('rolling'),
        size,
        every: setting(duration, 'Every', 'How often a window starts.', { examples: ['5m'] }),
        ...alignment,
      }),
      'Rolling window',
      'Windows of one size that overlap.',
    ),
    setting(
      z.strictObject({
        type: z.literal('cumulative'),
        size,
        every: setting(duration, 'Every', 'How much longer each window is than the one before.', { examples: ['5m'] }),
        ...alignment,
      }),
      'Cumulative window',
      'Windows with one start that grow step by step up to the size.',
    ),
    setting(
      z.strictObject({
        type: z.literal('session'),
        gap: setting(duration, 'Gap', "The longest pause between a key's events in one session.", {
          examples: ['30m'],
        }),
        ...timing,
      }),
      'Session window',
      "A key's events up to a pause.",
    ),
  ],
  'a window, such as { type: tumbling, size: 1h }',
);

export type WindowSettings = z.infer<typeof window>;
