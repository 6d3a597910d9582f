import { asNumeric } from '../../core/numbers.ts';
import { getField, isRow, type Value } from '../../core/values.ts';
import { Column } from '../../decode/column.ts';
import { NULL, NUMBER, TEXT } from '../../decode/kinds.ts';
import { type Conversion, readNumber } from '../../decode/typed-column.ts';
import type { View } from './frame.ts';

type Scope = Pick<View, 'frame' | 'mask'>;

/** Calls `visit` on each row of the view in each batch, and rejects the rows whose values it refuses. */
export function forEachRow({ frame, mask }: Scope, where: string, visit: (i: number) => void): void {
  frame.steps.push(() => {
    const { live, count } = frame;
    for (let i = 0; i < count; i++) {
      if ((mask[i] & live[i]) === 0) continue;
      try {
        visit(i);
      } catch (error) {
        frame.fail(i, where, error);
      }
    }
  });
}

export function computed(scope: Scope, where: string, compute: (i: number) => Value | undefined): Column {
  const column = new Column();
  forEachRow(scope, where, (i) => column.set(i, compute(i)));
  return column;
}

/** The input with its values converted, except nulls and those of the kind that it `keeps`. */
export function converted(
  { frame, mask }: Scope,
  where: string,
  input: Column,
  convert: Conversion,
  keeps = NULL,
): Column {
  const column = new Column();
  frame.steps.push(() => {
    const { live, count } = frame;
    const kinds = input.kinds;
    column.over(input.bytes, input.view);
    column.kinds.set(kinds);
    column.numbers.set(input.numbers);
    if (keeps === TEXT) {
      column.starts.set(input.starts);
      column.ends.set(input.ends);
    }
    for (let i = 0; i < count; i++) {
      const kind = kinds[i];
      if (kind === keeps || kind <= NULL || (mask[i] & live[i]) === 0) continue;
      try {
        column.set(i, convert(input, i));
      } catch (error) {
        frame.fail(i, where, error);
      }
    }
  });
  return column;
}

/** Numbers and nulls only. Any other value rejects its row. */
export function numericColumn(view: View, where: string, field: string): Column {
  return converted(view, `${where}, field "${field}"`, view.column(field), readNumber, NUMBER);
}

function numberIfSpelled(column: Column, i: number): Value {
  const value = column.get(i);
  return asNumeric(value) ?? value;
}

/** For ordering: text that spells a number is that number, unless the field is declared as text. */
export function orderingColumn(view: View, field: string, text: boolean | undefined): Column {
  return text ? view.column(field) : converted(view, field, view.column(field), numberIfSpelled, NUMBER);
}

/** A path inside the objects of another column. */
export function innerColumn(scope: Scope, outer: Column, path: string): Column {
  return computed(scope, path, (i) => {
    const value = outer.get(i);
    return isRow(value) ? getField(value, path) : undefined;
  });
}

export function isInside(path: string, outer: string): boolean {
  return path.startsWith(`${outer}.`);
}
