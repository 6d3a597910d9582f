import { SECOND } from '../../core/time.ts';
import type { TimePlan } from '../plan.ts';
import type { Report } from '../problems.ts';
import type { EventTimeSettings } from '../schema/source.ts';
import { quoted } from '../suggest.ts';
import { TimeFormatError, tokenizeTimeFormat } from '../time-format.ts';
import type { CheckedNode, NodeDraft } from './node.ts';
import { type FieldShape, UNKNOWN_ROW } from './row-shape.ts';
import { checkZone, readMs } from './values.ts';

const DEFAULT_IDLE_MS = 30 * SECOND;

/** What a source needs to know of the rest of the flow. */
export interface Surroundings {
  /** The name of a `process` node, if the flow has one. */
  processNode?: string;
  /** Fields seen in sample events, by source. They are listed, and change no check. */
  sourceFields?: Record<string, string[]>;
}

function checkTimeFormat(format: string, report: Report): void {
  try {
    tokenizeTimeFormat(format);
  } catch (error) {
    if (!(error instanceof TimeFormatError)) throw error;
    report.add(
      `${quoted(format)} is not a time format: ${error.message}`,
      'For example: dd/MM/yyyy HH:mm:ss. Epoch numbers and ISO 8601 need no format.',
    );
  }
}

function planEventTime({ field, watermark, outOfOrderness, ...spelling }: EventTimeSettings, report: Report): TimePlan {
  if (spelling.format) checkTimeFormat(spelling.format, report.at('format'));
  if (spelling.timeZone) checkZone(spelling.timeZone, report.at('timeZone'));
  const disorder = report.at('outOfOrderness');
  if (watermark) {
    if (outOfOrderness) disorder.add('has no effect when the producer states the watermark', 'Remove one of the two.');
    return { mode: 'producer', field, watermark, ...spelling };
  }
  if (!outOfOrderness) {
    disorder.add(
      'is missing, and has no default',
      'Say how long an event may take to arrive, as in outOfOrderness: 5s',
    );
  }
  return { mode: 'event', field, outOfOrderness: readMs(outOfOrderness, 'notNegative', disorder) ?? 0, ...spelling };
}

function canonicalEncoding(label: string, report: Report): string | undefined {
  try {
    return new TextDecoder(label).encoding;
  } catch {
    return report.add(`${quoted(label)} is not an encoding`, 'Use a name such as utf-8, utf-16le or windows-1252.');
  }
}

function sourceRow(
  { name, settings, report }: NodeDraft<'source'>,
  { sourceFields }: Surroundings,
): CheckedNode['row'] {
  const fields = new Map<string, FieldShape>();
  for (const seen of sourceFields?.[name] ?? []) fields.set(seen, { type: 'unknown', origin: 'sample' });
  const timeFields = typeof settings.time === 'object' ? [settings.time.field, settings.time.watermark] : [];
  for (const field of timeFields) if (field) fields.set(field, { type: 'unknown', origin: 'source' });
  for (const [field, type] of Object.entries(settings.fields ?? {})) {
    fields.set(field, { type, origin: 'source' });
    if (type === 'boolean' && timeFields.includes(field)) {
      report.at('fields', field).add('holds a time, so it cannot be boolean', 'Declare it as time.');
    }
  }
  return { ...UNKNOWN_ROW, fields };
}

/** JavaScript puts a map's whole-number names first, so their place among the others is lost. */
function checkColumnOrder(columns: string[], report: Report): void {
  const numbered = columns.filter((name) => /^(?:0|[1-9]\d{0,9})$/.test(name));
  if (numbered.length === columns.length) return;
  for (const name of numbered) {
    report
      .at(name)
      .add(
        'a column that is named by a number cannot keep its place among the others',
        `Leave it out if the file has a header, or else call it ${quoted(`c${name}`)}.`,
      );
  }
}

export function checkSource(draft: NodeDraft<'source'>, surroundings: Surroundings): CheckedNode<'source'> {
  const { settings, broken, report } = draft;
  const { time = 'ingestion', format = 'json', idle = {}, delimiter, decimalMark } = settings;
  const byEventTime = typeof time === 'object';
  if (byEventTime && surroundings.processNode && idle.advance === undefined && !broken.has('idle')) {
    report
      .at('idle', 'advance')
      .add(
        `must be stated, since it decides when the timers of ${quoted(surroundings.processNode)} fire`,
        'Add idle: { advance: true } to fire timers on a quiet stream too, or false to make them wait for later events.',
      );
  }
  for (const name of ['delimiter', 'decimalMark'] as const) {
    if (settings[name] && format !== 'csv' && !broken.has('format')) {
      report.at(name).add('is only for CSV', 'Add format: csv, or remove it.');
    }
  }
  if (format === 'csv') checkColumnOrder(Object.keys(settings.fields ?? {}), report.at('fields'));
  const encoding = settings.encoding && canonicalEncoding(settings.encoding, report.at('encoding'));
  return {
    plan: {
      type: 'source',
      format,
      fields: Object.entries(settings.fields ?? {}),
      time: byEventTime ? planEventTime(time, report.at('time')) : { mode: time },
      idle: {
        afterMs: readMs(idle.after, 'positive', report.at('idle', 'after')) ?? DEFAULT_IDLE_MS,
        advance: idle.advance ?? !byEventTime,
      },
      ...(encoding && { encoding }),
      ...(delimiter && { delimiter }),
      ...(decimalMark && { decimalMark }),
    },
    row: sourceRow(draft, surroundings),
    window: undefined,
  };
}
