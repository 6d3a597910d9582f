import { compareText } from '../../core/order.ts';
import type { ValueType } from '../expression/operand.ts';
import type { AggregateFunction, MeasurePlan, TopNPlan } from '../plan.ts';
import type { Report } from '../problems.ts';
import type { MeasureSettings } from '../schema/flow.ts';
import { quoted } from '../suggest.ts';
import { FAMILIES } from './expression.ts';
import { type CheckedNode, inputField, type NodeDraft, type Stream, UNKEYED } from './node.ts';
import { checkKeyFields } from './row-nodes.ts';
import { EMPTY_ROW, type FieldShape, knownField, UNKNOWN_FIELD, withFields } from './row-shape.ts';
import { checkWindow } from './window.ts';

type NamedField = [name: string, field: FieldShape];

const WINDOW_NAMES = ['windowStart', 'windowEnd', 'windowTime'];
const WINDOW_FIELDS = WINDOW_NAMES.map((name): NamedField => [name, { type: 'string', origin: 'window' }]);
const RANK_FIELD: NamedField = ['topN', { type: 'number', origin: 'window' }];
const ARITHMETIC: AggregateFunction[] = ['sum', 'avg', 'stddev', 'percentile'];

function refuseWindowName(name: string, report: Report, fix: string): void {
  if (WINDOW_NAMES.includes(name)) report.add(`${quoted(name)} clashes with the window field that this node adds`, fix);
}

function resultType(measure: AggregateFunction, input: ValueType): ValueType {
  if (measure === 'first' || measure === 'last') return input;
  if (measure === 'min' || measure === 'max') return input === 'text' ? 'unknown' : input;
  return measure === 'sum' && input === 'decimal' ? 'decimal' : 'number';
}

function checkMeasure(
  name: string,
  { at, ...functions }: MeasureSettings,
  input: Stream,
  report: Report,
): { plan: Omit<MeasurePlan, 'position'>; type: ValueType } | undefined {
  const entries = Object.entries(functions) as [AggregateFunction, string][];
  if (entries.length !== 1) {
    return report.add(
      `must have one function, but has ${entries.length}`,
      'Give each its own name, as in total: { sum: price }',
    );
  }
  const [[measure, field]] = entries;
  if (measure === 'percentile' && at === undefined) report.at('at').add('is missing', 'Add it, as in at: 0.99');
  if (measure !== 'percentile' && at !== undefined) report.at('at').add('is only for percentile', 'Remove it.');
  if (field === '*') {
    if (measure !== 'count') report.at(measure).add('only count takes "*"', 'Name a field.');
    return { plan: { name, function: measure }, type: 'number' };
  }
  const { type } = inputField(input, field, report.at(measure));
  if (ARITHMETIC.includes(measure) && (FAMILIES[type] ?? 'a number') !== 'a number') {
    report
      .at(measure)
      .add(
        `${measure} needs numbers, but ${quoted(field)} is ${FAMILIES[type]}`,
        "Declare it as number or decimal in the source's fields, or convert it with number(...) in a transform.",
      );
  }
  return {
    plan: { name, function: measure, field, ...(type === 'string' && { text: true }), ...(at !== undefined && { at }) },
    type: resultType(measure, type),
  };
}

export function checkAggregate(draft: NodeDraft<'aggregate'>): CheckedNode<'aggregate'> {
  const { settings, inputs, broken, report } = draft;
  const { groupBy = [], aggregates = {} } = settings;
  const { plan: window, ...timing } = checkWindow(draft);
  const fields = checkKeyFields(inputs[0], groupBy, report.at('groupBy'));
  for (const [index, name] of groupBy.entries()) {
    refuseWindowName(name, report.at('groupBy', index), 'Rows are grouped by window already. Remove or rename it.');
  }
  const grouped = new Set(groupBy);
  const measures: MeasurePlan[] = [];
  for (const [name, written] of Object.entries(aggregates)) {
    const place = report.at('aggregates', name);
    refuseWindowName(name, place, 'Give the aggregate another name.');
    if (grouped.has(name))
      place.add(`${quoted(name)} clashes with a field of groupBy`, 'Give the aggregate another name.');
    const measure = checkMeasure(name, written, inputs[0], place);
    fields.push([name, measure ? { type: measure.type } : UNKNOWN_FIELD]);
    if (measure) measures.push({ ...measure.plan, position: measures.length });
  }
  measures.sort((a, b) => compareText(a.name, b.name));
  const open = broken.has('groupBy') || broken.has('aggregates');
  if (!open && !fields.length) report.at('aggregates').add('is empty', 'Add one, as in events: { count: "*" }');
  return {
    plan: { type: 'aggregate', window, groupBy, measures, ...UNKEYED },
    row: withFields({ ...EMPTY_ROW, open }, [...fields, ...WINDOW_FIELDS]),
    ...timing,
  };
}

export function checkTopN(draft: NodeDraft<'topN'>): CheckedNode<'topN'> {
  const { settings, inputs, report } = draft;
  const [input] = inputs;
  const { groupBy = [], n = 1 } = settings;
  const { plan: window, ...timing } = checkWindow(draft);
  checkKeyFields(input, groupBy, report.at('groupBy'));
  const orderBy: TopNPlan['orderBy'] = [];
  for (const [index, order] of (settings.orderBy ?? []).entries()) {
    const place = report.at('orderBy', index);
    const entries = Object.entries(order);
    if (entries.length !== 1) place.add('must have either asc or desc', 'List each apart: [{ desc: a }, { asc: b }]');
    for (const [direction, field] of entries) {
      const { type } = inputField(input, field, place.at(direction));
      orderBy.push({ field, descending: direction === 'desc', ...(type === 'string' && { text: true }) });
    }
  }
  const added = [RANK_FIELD, ...WINDOW_FIELDS];
  for (const [name] of added) {
    const existing = knownField(input.row, name);
    if (!existing || existing.origin === 'window') continue;
    report
      .at('from')
      .add(
        `the field ${quoted(name)} of ${quoted(input.node)} clashes with the one that this node adds`,
        `Rename it in ${quoted(input.node)}.`,
      );
  }
  return {
    plan: { type: 'topN', window, groupBy, n, orderBy, ...UNKEYED },
    row: withFields(input.row, added),
    ...timing,
  };
}

function checkJoinKey([left, right]: Stream[], [leftField, rightField]: [string, string], report: Report): void {
  const leftFamily = FAMILIES[inputField(left, leftField, report).type];
  const rightFamily = FAMILIES[inputField(right, rightField, report).type];
  if (!leftFamily || !rightFamily || leftFamily === rightFamily) return;
  report.add(
    `${quoted(leftField)} is ${leftFamily} and ${quoted(rightField)} is ${rightFamily}, so they never match`,
    'Declare both with one type, or convert one in a transform.',
  );
}

export function checkJoin(draft: NodeDraft<'join'>): CheckedNode<'join'> {
  const { settings, inputs, report } = draft;
  const { from = [], kind = 'inner' } = settings;
  const { plan: window, ...timing } = checkWindow(draft);
  if (settings.from && from[0] === from[1]) {
    report
      .at('from')
      .add(`${quoted(from[0])} cannot be joined with itself`, 'Read it through a filter, and join that with it.');
  }
  for (const [index, name] of from.entries()) refuseWindowName(name, report.at('from', index), 'Rename that node.');
  const on = Object.entries(settings.on ?? {}).sort(([a], [b]) => compareText(a, b));
  if (settings.on && !on.length) report.at('on').add('is empty', 'Add a pair of fields, as in id: orderId');
  for (const pair of on) checkJoinKey(inputs, pair, report.at('on', pair[0]));
  const sides = from.map((name, index): NamedField => [name, { type: 'object', inner: inputs[index].row }]);
  return {
    plan: { type: 'join', window, on, kind, ...UNKEYED },
    row: withFields({ ...EMPTY_ROW, open: !settings.from }, [...sides, ...WINDOW_FIELDS]),
    ...timing,
  };
}
