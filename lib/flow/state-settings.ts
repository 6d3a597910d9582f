import { formatDuration, formatSpan } from './duration.ts';
import { printExpression } from './expression/tree.ts';
import type { MeasurePlan, NodePlan, SourcePlan, WindowedPlan } from './plan.ts';

// Stored state is matched by a hash of these texts. Changing how one is spelled locks deployed flows out of theirs.

/** An empty setting is at its default, and is left out. */
type Settings = Record<string, string | undefined>;

const name = (field: string): string => (/^[\w.]+$/.test(field) ? field : JSON.stringify(field));
const names = (fields: string[]): string | undefined =>
  fields.length ? `[${fields.map(name).join(', ')}]` : undefined;
const unless = (fallback: string, value: string | undefined): string | undefined =>
  value === fallback ? undefined : value;

function each<Value>(prefix: string, entries: [string, Value][], spell: (value: Value) => string): Settings {
  return Object.fromEntries(entries.map(([key, value]) => [`${prefix}.${key}`, spell(value)]));
}

function sourceSettings({ format, fields, time, encoding, delimiter, decimalMark }: SourcePlan): Settings {
  return {
    format,
    ...each('fields', fields, (type) => type),
    fields: format === 'csv' ? names(fields.map(([field]) => field)) : undefined,
    time: time.mode,
    ...('field' in time && {
      'time.field': time.field,
      'time.unit': time.unit,
      'time.format': time.format,
      'time.timeZone': unless('UTC', time.timeZone),
    }),
    encoding: unless('utf-8', encoding),
    delimiter: delimiter && unless('","', JSON.stringify(delimiter)),
    decimalMark: decimalMark && unless('"."', JSON.stringify(decimalMark)),
  };
}

function windowSettings({ window, latenessMs }: WindowedPlan, inputLatenessMs: number): Settings {
  return {
    'window.type': window.type,
    ...(window.type === 'session' && { 'window.gap': formatDuration(window.gapMs) }),
    ...('size' in window && {
      'window.size': formatSpan(window.size),
      'window.every': window.type === 'tumbling' ? undefined : formatSpan(window.every),
      'window.offset': unless('0s', formatDuration(window.offsetMs)),
      'window.timeZone': window.timeZone,
    }),
    'window.allowedLateness': latenessMs > inputLatenessMs ? formatDuration(latenessMs) : undefined,
  };
}

function spellMeasure(measure: MeasurePlan): string {
  const field = measure.field === undefined ? '*' : name(measure.field);
  return `${measure.function}(${field}${measure.at === undefined ? '' : `, ${measure.at}`})`;
}

/** The settings of one node that shape its state, or the rows that it passes on. */
export function stateSettings(node: NodePlan, inputLatenessMs: number): Settings {
  switch (node.type) {
    case 'source':
      return sourceSettings(node);
    case 'filter':
      return { where: printExpression(node.where) };
    case 'transform':
      return each('set', node.set, printExpression);
    case 'dedupe':
      return { by: names(node.by), within: formatDuration(node.withinMs) };
    case 'aggregate':
      return {
        ...windowSettings(node, inputLatenessMs),
        groupBy: names(node.groupBy),
        ...each(
          'aggregates',
          node.measures.map((measure) => [measure.name, measure]),
          spellMeasure,
        ),
      };
    case 'topN':
      return {
        ...windowSettings(node, inputLatenessMs),
        groupBy: names(node.groupBy),
        n: `${node.n}`,
        orderBy: node.orderBy
          .map(({ field, descending }) => `${descending ? 'desc' : 'asc'} ${name(field)}`)
          .join(', '),
      };
    case 'join':
      return { ...windowSettings(node, inputLatenessMs), ...each('on', node.on, name), kind: node.kind };
    case 'sort':
      return {};
    case 'process':
      return { groupBy: names(node.groupBy) };
  }
}

/** What names the fields of a node's rows. It matters only to stateful nodes further on. */
export function reshapingSettings(node: NodePlan): Settings {
  return {
    'input names': node.type === 'join' ? names(node.from) : undefined,
    ...each('rename', node.rename, name),
    remove: names(node.remove.toSorted()),
  };
}
