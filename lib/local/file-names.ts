import { isRow, type Row, type Value } from '../core/values.ts';

const DEEPEST_PATH = 8;

/** What is left of a name when letter case and the marks between its words are set aside. */
export function looseName(name: string): string {
  return name
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[\s_\-\ufeff\u200b]/g, '');
}

/** Every name and dotted path of a row, with its value. */
export function fieldsOf(row: Row, prefix = '', depth = 1): [path: string, value: Value][] {
  return Object.entries(row).flatMap(([name, value]): [string, Value][] => [
    [prefix + name, value],
    ...(isRow(value) && depth < DEEPEST_PATH ? fieldsOf(value, `${prefix}${name}.`, depth + 1) : []),
  ]);
}
