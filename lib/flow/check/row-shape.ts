import type { ValueType } from '../expression/operand.ts';
import type { Report } from '../problems.ts';
import { closest, quoted, suggest } from '../suggest.ts';

export interface FieldShape {
  type: ValueType;
  inner?: RowShape;
  /**
   * `source`: a source names it, so a dotted name may be a path. `sample`: the same, but only seen in sample events.
   * `window`: a window field or rank, which a later node may replace.
   */
  origin?: 'source' | 'sample' | 'window';
}

/** What is known of a node's rows before any event is seen. */
export interface RowShape {
  fields: ReadonlyMap<string, FieldShape>;
  /** Rows may hold other fields too, except for the `removed` ones. */
  open: boolean;
  removed: ReadonlySet<string>;
}

export const UNKNOWN_FIELD: FieldShape = { type: 'unknown' };
export const UNKNOWN_ROW: RowShape = { fields: new Map(), open: true, removed: new Set() };
export const EMPTY_ROW: RowShape = { ...UNKNOWN_ROW, open: false };

const isPathUnder = (prefix: string, [name, { origin }]: [string, FieldShape]): boolean =>
  (origin === 'source' || origin === 'sample') && name.startsWith(`${prefix}.`);

function innerOf({ type, inner }: FieldShape): RowShape | undefined {
  return inner ?? (type === 'unknown' || type === 'object' ? UNKNOWN_ROW : undefined);
}

/** Splits a path whose first name is a known field that may hold others. */
function descend(row: RowShape, path: string): { head: string; inner: RowShape; rest: string } | undefined {
  const dot = path.indexOf('.');
  const outer = dot > 0 && !row.fields.has(path) ? row.fields.get(path.slice(0, dot)) : undefined;
  const inner = outer && innerOf(outer);
  return inner && { head: path.slice(0, dot), inner, rest: path.slice(dot + 1) };
}

function wasRemoved(row: RowShape, path: string): boolean {
  const names = path.split('.', 20);
  return names.some((_, index) => row.removed.has(names.slice(0, index + 1).join('.')));
}

/** The field, if rows are known to have it. */
export function knownField(row: RowShape, path: string): FieldShape | undefined {
  const nested = descend(row, path);
  const field = nested ? knownField(nested.inner, nested.rest) : row.fields.get(path);
  return field?.origin === 'sample' ? undefined : field;
}

/** The field, unless rows cannot have it. */
export function findField(row: RowShape, path: string): FieldShape | undefined {
  const nested = descend(row, path);
  if (nested) return findField(nested.inner, nested.rest);
  return row.fields.get(path) ?? (row.open && !wasRemoved(row, path) ? UNKNOWN_FIELD : undefined);
}

/** The field as it is under a new name, with the paths that the source declared beneath it. */
export function movedField(row: RowShape, path: string): FieldShape {
  const { type, inner } = findField(row, path) ?? UNKNOWN_FIELD;
  if (inner || type !== 'unknown') return { type, inner };
  const beneath = [...row.fields].filter((entry) => isPathUnder(path, entry));
  const fields = new Map(beneath.map(([name, field]) => [name.slice(path.length + 1), field]));
  return { type, inner: { ...UNKNOWN_ROW, fields } };
}

export function withFields(row: RowShape, added: [name: string, field: FieldShape][]): RowShape {
  const replaced = new Set(added.map(([name]) => name));
  const kept = [...row.fields].filter((entry) => {
    const [head] = entry[0].split('.', 1);
    return !replaced.has(head) || !isPathUnder(head, entry);
  });
  return { ...row, fields: new Map([...kept, ...added]) };
}

export function withoutFields(row: RowShape, paths: string[]): RowShape {
  const fields = new Map(row.fields);
  const removed = new Set(row.removed);
  const dotted = [...fields].filter(([name]) => name.includes('.'));
  for (const path of paths) {
    const nested = descend({ ...row, fields }, path);
    if (nested) {
      const outer = fields.get(nested.head) ?? UNKNOWN_FIELD;
      fields.set(nested.head, { ...outer, inner: withoutFields(nested.inner, [nested.rest]) });
      continue;
    }
    fields.delete(path);
    for (const entry of dotted) if (isPathUnder(path, entry)) fields.delete(entry[0]);
    removed.add(path);
  }
  return { fields, open: row.open, removed };
}

const LISTED_DEPTH = 3;

/** Every known name and path. */
export function listFields(row: RowShape, depth = 1): [path: string, type: ValueType][] {
  return [...row.fields].flatMap(([name, { type, inner }]) => {
    const beneath = inner && depth < LISTED_DEPTH ? listFields(inner, depth + 1) : [];
    const paths = beneath.map(([path, innerType]): [string, ValueType] => [`${name}.${path}`, innerType]);
    return [[name, type], ...paths];
  });
}

/** Reports a field that these rows cannot have. `owner` completes "is not a field of". */
export function requireField(row: RowShape, path: string, owner: string, report: Report): FieldShape {
  const field = findField(row, path);
  if (field) return field;
  if (wasRemoved(row, path)) {
    report.add(
      `${quoted(path)} is no longer a field of ${owner}`,
      'It was renamed or removed. Keep it, or use its new name.',
    );
    return UNKNOWN_FIELD;
  }
  const names = listFields(row).map(([name]) => name);
  const sides = [...row.fields].filter(([, { type }]) => type === 'object').map(([name]) => `${name}.${path}`);
  const nested = closest(path, names) ? undefined : sides.find((side) => findField(row, side));
  report.add(
    `${quoted(path)} is not a field of ${owner}`,
    nested ? `Start with the name of a joined node, as in ${quoted(nested)}.` : suggest(path, names),
  );
  return UNKNOWN_FIELD;
}
