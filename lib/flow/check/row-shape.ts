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

type Fields = Map<string, FieldShape>;

const indexes = new WeakMap<RowShape, Map<string, Fields>>();

function indexPaths(row: RowShape): Map<string, Fields> {
  const index = new Map<string, Fields>();
  for (const [name, field] of row.fields) {
    if (field.origin !== 'source' && field.origin !== 'sample') continue;
    for (let dot = name.indexOf('.'); dot >= 0; dot = name.indexOf('.', dot + 1)) {
      const outer = name.slice(0, dot);
      index.set(outer, (index.get(outer) ?? new Map()).set(name.slice(dot + 1), field));
    }
  }
  indexes.set(row, index);
  return index;
}

/** What a source declared beneath a field, by the rest of each path. It goes wherever that field goes. */
function declaredUnder(row: RowShape, path: string): ReadonlyMap<string, FieldShape> {
  return (indexes.get(row) ?? indexPaths(row)).get(path) ?? UNKNOWN_ROW.fields;
}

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
  return { type, inner: { ...UNKNOWN_ROW, fields: declaredUnder(row, path) } };
}

export function withFields(row: RowShape, added: [name: string, field: FieldShape][]): RowShape {
  const fields = new Map(row.fields);
  for (const [name] of added) for (const rest of declaredUnder(row, name).keys()) fields.delete(`${name}.${rest}`);
  for (const [name, field] of added) fields.set(name, field);
  return { ...row, fields };
}

export function withoutFields(row: RowShape, paths: string[]): RowShape {
  const fields = new Map(row.fields);
  const removed = new Set(row.removed);
  const inside = new Map<string, { inner: RowShape; rests: string[] }>();
  for (const path of paths) {
    const nested = descend(row, path);
    if (nested) {
      const group = inside.get(nested.head) ?? { inner: nested.inner, rests: [] };
      group.rests.push(nested.rest);
      inside.set(nested.head, group);
      continue;
    }
    fields.delete(path);
    for (const rest of declaredUnder(row, path).keys()) fields.delete(`${path}.${rest}`);
    removed.add(path);
  }
  for (const [head, { inner, rests }] of inside) {
    const outer = fields.get(head);
    if (outer) fields.set(head, { ...outer, inner: withoutFields(inner, rests) });
  }
  return { fields, open: row.open, removed };
}

const MAX_LISTED = 5000;
const MAX_SUGGESTED = 300;

/** Known names and paths, the shallowest first. Joins of joins have too many to list them all. */
export function listFields(row: RowShape, most = MAX_LISTED): [path: string, type: ValueType][] {
  const listed: [string, ValueType][] = [];
  const pending = [{ prefix: '', fields: row.fields }];
  for (const { prefix, fields } of pending) {
    for (const [name, { type, inner }] of fields) {
      if (listed.length === most) return listed;
      listed.push([prefix + name, type]);
      if (inner) pending.push({ prefix: `${prefix}${name}.`, fields: inner.fields });
    }
  }
  return listed;
}

/** Reports a field that these rows cannot have. `owner` completes "is not a field of". */
export function requireField(row: RowShape, path: string, owner: string, report: Report): FieldShape {
  const field = findField(row, path);
  if (field || report.isFull) return field ?? UNKNOWN_FIELD;
  if (wasRemoved(row, path)) {
    report.add(
      `${quoted(path)} is no longer a field of ${owner}`,
      'It was renamed or removed. Keep it, or use its new name.',
    );
    return UNKNOWN_FIELD;
  }
  const listed = listFields(row, MAX_SUGGESTED);
  const names = listed.map(([name]) => name);
  const sides = listed.filter(([, type]) => type === 'object').map(([name]) => `${name}.${path}`);
  const nested = closest(path, names) ? undefined : sides.find((side) => findField(row, side));
  report.add(
    `${quoted(path)} is not a field of ${owner}`,
    nested ? `Start with the name of a joined node, as in ${quoted(nested)}.` : suggest(path, names),
  );
  return UNKNOWN_FIELD;
}
