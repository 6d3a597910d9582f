import { BadValueError } from '../../core/errors.ts';
import { getField, putField, type Row, replaceField, type Value } from '../../core/values.ts';
import { BATCH_SIZE, Column } from '../../decode/column.ts';
import { MISSING } from '../../decode/kinds.ts';
import { compileExpression } from '../../flow/expression/evaluate.ts';
import type { Expression } from '../../flow/expression/tree.ts';
import type { FilterPlan, NodePlan, TransformPlan } from '../../flow/plan.ts';
import { rowOf } from '../items.ts';
import { computed, forEachRow, innerColumn, isInside } from './columns.ts';
import type { View } from './frame.ts';

function evaluator(view: View, expression: Expression): (i: number) => Value {
  return compileExpression(expression, (field) => {
    const column = view.column(field);
    return (i) => column.get(i);
  });
}

export function filtered(input: View, node: FilterPlan): View {
  const matches = evaluator(input, node.where);
  const mask = new Uint8Array(BATCH_SIZE);
  input.frame.steps.push(() => mask.fill(0));
  forEachRow(input, `node "${node.name}", where`, (i) => {
    if (matches(i) === true) mask[i] = 1;
  });
  return { ...input, mask };
}

export function transformed(input: View, node: TransformPlan): View {
  const columns = new Map(
    node.set.map(([name, expression]) => [
      name,
      computed(input, `node "${node.name}", set ${name}`, evaluator(input, expression)),
    ]),
  );
  const view: View = {
    ...input,
    column(field, optional) {
      const outer = [...columns.keys()].find((name) => isInside(field, name));
      const own = columns.get(field);
      if (own || outer === undefined) return own ?? input.column(field, optional);
      return fromRows(view, field);
    },
    verbatim: undefined,
    hold(i) {
      const row = { ...rowOf(input.hold(i)) };
      for (const [name, column] of columns) putField(row, name, column.get(i));
      return row;
    },
  };
  return view;
}

/** For the rare field that overlaps a changed one: the row itself says what it holds. */
export function fromRows(view: View, field: string): Column {
  return computed(view, field, (i) => getField(rowOf(view.hold(i)), field));
}

/** Applies a node's `rename`, then its `remove`. */
export function reshaped(input: View, node: NodePlan): View {
  const named = node.rename.length ? renamed(input, node) : input;
  return node.remove.length ? without(named, node.remove) : named;
}

function renamed(input: View, node: NodePlan): View {
  const oldNames = node.rename.map(([from]) => from);
  const rest = without(input, oldNames);
  const columns = new Map<string, Column>();
  for (const [from, to] of node.rename) {
    const [moved, existing, column] = [input.column(from), rest.column(to, true), new Column()];
    forEachRow(input, `node "${node.name}", rename`, (i) => {
      const isMoved = moved.kinds[i] !== MISSING;
      if (isMoved && existing.kinds[i] !== MISSING) throw new BadValueError(`the row has both "${from}" and "${to}"`);
      column.copy(i, isMoved ? moved : existing);
    });
    columns.set(to, column);
  }
  const newNames = new Map(node.rename);
  return {
    ...input,
    column(field, optional) {
      const outer = [...columns].find(([name]) => isInside(field, name));
      const own = columns.get(field);
      if (own || !outer) return own ?? rest.column(field, optional);
      return innerColumn(input, outer[1], field.slice(outer[0].length + 1));
    },
    ...edited(input, (old) => {
      const nested = oldNames.filter((path) => !Object.hasOwn(old, path));
      const kept = withoutFields(old, nested);
      const row: Row = {};
      for (const name of Object.keys(kept)) putField(row, newNames.get(name) ?? name, kept[name]);
      for (const path of nested) {
        const value = getField(old, path);
        if (value !== undefined) putField(row, newNames.get(path) as string, value);
      }
      return row;
    }),
  };
}

function edited({ hold, verbatim }: View, edit: (row: Row) => Row): Pick<View, 'hold' | 'verbatim'> {
  return {
    hold: (i) => edit(rowOf(hold(i))),
    verbatim: verbatim && { ...verbatim, isJson: false, open: (text) => edit(rowOf(verbatim.open(text))) },
  };
}

function withoutFields(row: Row, paths: string[]): Row {
  const kept: Row = {};
  for (const name of Object.keys(row)) if (!paths.includes(name)) putField(kept, name, row[name]);
  return paths.reduce((rest, path) => (path.includes('.') ? replaceField(rest, path, undefined) : rest), kept);
}

function without(input: View, paths: string[]): View {
  const view: View = {
    ...input,
    column(field, optional) {
      if (paths.includes(field)) return new Column();
      const overlaps = paths.some((path) => isInside(field, path) || isInside(path, field));
      return overlaps ? fromRows(view, field) : input.column(field, optional);
    },
    ...edited(input, (row) => withoutFields(row, paths)),
  };
  return view;
}
