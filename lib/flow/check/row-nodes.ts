import type { ValueType } from '../expression/operand.ts';
import type { Expression } from '../expression/tree.ts';
import type { Report } from '../problems.ts';
import { quoted } from '../suggest.ts';
import { checkExpression, FAMILIES, mayBeBoolean, type TypedExpression } from './expression.ts';
import { type CheckedNode, inputField, type NodeDraft, type Stream, UNKEYED } from './node.ts';
import { type FieldShape, movedField, UNKNOWN_ROW, withFields } from './row-shape.ts';
import { checkDistinct, readMs } from './values.ts';

function checkOver(input: Stream, source: string, report: Report): TypedExpression {
  // A field that is named twice is reported once.
  const types = new Map<string, ValueType>();
  const typeOf = (field: string): ValueType => {
    const type = types.get(field) ?? inputField(input, field, report).type;
    types.set(field, type);
    return type;
  };
  return checkExpression(source, typeOf, report);
}

export function checkKeyFields(input: Stream, fields: string[], report: Report): [string, FieldShape][] {
  checkDistinct(fields, report);
  for (const [index, field] of fields.entries()) inputField(input, field, report.at(index));
  return fields.map((field) => [field, movedField(input.row, field)]);
}

/** These nodes act on a row for good, so it must be final. */
function refuseRevisions({ inputs: [input], settings, report }: NodeDraft): void {
  if (!input.revisedBy) return;
  report
    .at('from')
    .add(
      `a ${settings.type} node cannot read rows that may be revised, and ${quoted(input.revisedBy)} has allowedLateness`,
      "Remove that allowedLateness, and raise the source's outOfOrderness instead.",
    );
}

export function checkFilter({ settings, inputs: [input], report }: NodeDraft<'filter'>): CheckedNode<'filter'> {
  const { tree, type } = checkOver(input, settings.where ?? 'true', report.at('where'));
  if (!mayBeBoolean(type)) {
    const found = FAMILIES[type] ?? type;
    report.at('where').add(`must be true or false, but is ${found}`, 'Compare it with something, as in price > 0.');
  }
  return { plan: { type: 'filter', where: tree }, row: input.row, window: input.window };
}

export function checkTransform(draft: NodeDraft<'transform'>): CheckedNode<'transform'> {
  const { settings, inputs, report } = draft;
  const [input] = inputs;
  const set: [string, Expression][] = [];
  const fields: [string, FieldShape][] = [];
  for (const [name, source] of Object.entries(settings.set ?? {})) {
    const { tree, type } = checkOver(input, `${source}`, report.at('set', name));
    set.push([name, tree]);
    fields.push([name, tree.type === 'field' ? movedField(input.row, tree.name) : { type }]);
  }
  if (settings.set && !set.length) report.at('set').add('is empty', 'Add a field, as in value: price * quantity');
  const row = draft.broken.has('set') ? UNKNOWN_ROW : withFields(input.row, fields);
  return { plan: { type: 'transform', set }, row, window: input.window };
}

export function checkDedupe(draft: NodeDraft<'dedupe'>): CheckedNode<'dedupe'> {
  const { settings, inputs, report } = draft;
  const { by = [] } = settings;
  refuseRevisions(draft);
  checkKeyFields(inputs[0], by, report.at('by'));
  const withinMs = readMs(settings.within, 'notNegative', report.at('within')) ?? 0;
  return { plan: { type: 'dedupe', by, withinMs, ...UNKEYED }, row: inputs[0].row, window: inputs[0].window };
}

export function checkSort(draft: NodeDraft<'sort'>): CheckedNode<'sort'> {
  const [{ row, window }] = draft.inputs;
  refuseRevisions(draft);
  return { plan: { type: 'sort', ...UNKEYED }, row, window };
}

export function checkProcess(draft: NodeDraft<'process'>): CheckedNode<'process'> {
  const { groupBy = [], module = '' } = draft.settings;
  refuseRevisions(draft);
  checkKeyFields(draft.inputs[0], groupBy, draft.report.at('groupBy'));
  return { plan: { type: 'process', groupBy, module, ...UNKEYED }, row: UNKNOWN_ROW, window: undefined };
}
