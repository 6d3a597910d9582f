import { asNumeric } from '../../core/numbers.ts';
import { DAY, HOUR, MINUTE, SECOND } from '../../core/time.ts';
import type { Value } from '../../core/values.ts';
import { formatDuration } from '../../flow/duration.ts';
import { printable } from '../output/terminal.ts';
import type { Sample } from './init-sample.ts';
import { TIME_NAME, type TimeGuess } from './init-time.ts';

const ROUND_DURATIONS = [SECOND, 5 * SECOND, 10 * SECOND, MINUTE, 5 * MINUTE, 15 * MINUTE, HOUR, 6 * HOUR, DAY];
const WINDOWS_WANTED = 20;
const MOST_GROUPS = 100;
/** A name that ends in one of these words holds a label, even if it is all digits. */
const LABEL_WORD = /^(?:id|key|code|zip|zipcode|postcode|seq|phone|port|status|version|owner|account|sku)$/i;
const WINDOW_FIELD = /^window(?:Start|End|Time)$/;

/** The events' own text is quoted unless YAML could only read it as itself. */
function scalar(text: string): string {
  const isPlain = /^[a-z_][\w.-]*$/i.test(text) && !/^(?:true|false|null|yes|no|on|off|y|n)$/i.test(text);
  return isPlain ? text : printable(JSON.stringify(text));
}

function roundUp(ms: number): string {
  return formatDuration(ROUND_DURATIONS.find((duration) => duration >= ms) ?? DAY);
}

function isQuantity(field: string, values: Value[]): boolean {
  const isNumber = (value: Value): boolean => asNumeric(value) !== undefined && !/^0\d/.test(`${value}`);
  const lastWord = field.match(/[A-Z]?[a-z]+|[A-Z]+(?![a-z])/g)?.at(-1) ?? '';
  return values.length > 0 && !LABEL_WORD.test(lastWord) && values.every(isNumber);
}

function timeLines(time: TimeGuess | undefined): string[] {
  if (!time) {
    return [
      '# No field of the sample looks like a time, so an event is dated when Kinesis receives it.',
      '# For event time, write: time: { field: NAME, outOfOrderness: 5s }',
      'time: ingestion',
    ];
  }
  const { field, spelling, otherFormat, times } = time;
  let [newest, disorder] = [-Infinity, 0];
  for (const instant of times) {
    newest = Math.max(newest, instant);
    disorder = Math.max(disorder, newest - instant);
  }
  return [
    'time:',
    `  field: ${scalar(field)}`,
    ...(spelling.unit ? [`  unit: ${spelling.unit}`] : []),
    ...(otherFormat ? [`  # Check this: the sample also fits ${scalar(otherFormat)}, with the month first.`] : []),
    ...(spelling.format ? [`  format: ${scalar(spelling.format)}`] : []),
    `  # How long a window waits for stragglers. ${disorder ? `The sample has one ${formatDuration(disorder)} behind.` : 'The sample is in order.'}`,
    `  outOfOrderness: ${roundUp(Math.max(disorder, 5 * SECOND))}`,
  ];
}

function formatLines({ format, csv, values }: Sample, time: TimeGuess | undefined): string[] {
  if (!csv) return format === 'json' ? [] : [`format: ${format}`];
  const typeOf = (field: string, cells: Value[]): string =>
    field === time?.field ? 'time' : isQuantity(field, cells) ? 'number' : 'string';
  return [
    'format: csv',
    ...(csv.delimiter === ',' ? [] : [`delimiter: ${scalar(csv.delimiter)}`]),
    ...(csv.markKnown ? [`decimalMark: ${scalar(csv.decimalMark)}`] : []),
    '# Kinesis records have no header, so their cells come in this order. Use `decimal` for exact sums of money.',
    'fields:',
    ...[...values].map(([field, cells]) => `  ${scalar(field)}: ${typeOf(field, cells)}`),
  ];
}

function summaryLines({ values, events }: Sample, time: TimeGuess | undefined): string[] {
  const fields = [...values].filter(([field]) => field !== time?.field && field !== '*' && !WINDOW_FIELD.test(field));
  const quantity = fields.find(([field, cells]) => isQuantity(field, cells) && !TIME_NAME.test(field))?.[0];
  const group = fields
    .filter(([field, cells]) => !isQuantity(field, cells) && cells.length * 2 > events)
    .map(([field, cells]) => ({ field, groups: new Set(cells).size }))
    .find(({ groups }) => groups > 1 && groups < events && groups <= MOST_GROUPS)?.field;
  const times = time?.times ?? [];
  const span = Math.max(...times) - Math.min(...times);
  const size = time ? roundUp(time.isDayOnly ? DAY : span / WINDOWS_WANTED) : '1m';
  const unclashed = (name: string): string => (name === group ? `${name}InWindow` : name);
  return [
    'type: aggregate',
    'from: events',
    '# Other types: rolling (size, every), cumulative (size, every) and session (gap).',
    `window: { type: tumbling, size: ${size} }`,
    group === undefined ? '# For a row per key, add: groupBy: [FIELD]' : `groupBy: [${scalar(group)}]`,
    '# Others: min, max, stddev, first, last, countDistinct, approxCountDistinct and percentile.',
    'aggregates:',
    `  ${unclashed('events')}: { count: "*" }`,
    ...(quantity === undefined
      ? []
      : [
          `  ${unclashed('total')}: { sum: ${scalar(quantity)} }`,
          `  ${unclashed('average')}: { avg: ${scalar(quantity)} }`,
        ]),
  ];
}

/** A flow that counts the sample's events by window, with comments on what to change. */
export function draftFlow(name: string, sample: Sample, time: TimeGuess | undefined): string {
  const node = (title: string, lines: string[]): string[] => [`  ${title}:`, ...lines.map((line) => `    ${line}`)];
  return [
    '# Drafted from a sample of events. After a change, run `tidemark check` on this file.',
    `name: ${scalar(name)}`,
    'nodes:',
    ...node('events', ['type: source', ...timeLines(time), ...formatLines(sample, time)]),
    ...node('summary', summaryLines(sample, time)),
    '',
  ].join('\n');
}
