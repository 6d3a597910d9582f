import { quoted } from '../suggest.ts';
import type { NodeDraft } from './node.ts';
import {
  type FieldShape,
  knownField,
  movedField,
  type RowShape,
  requireField,
  UNKNOWN_ROW,
  withFields,
  withoutFields,
} from './row-shape.ts';
import { checkDistinct } from './values.ts';

/** A node's rows after `rename`, whose pairs take effect together, and then `remove`. */
export function checkReshaping({ name, settings, broken, report }: NodeDraft, row: RowShape): RowShape {
  if (broken.has('rename')) return UNKNOWN_ROW;
  const { rename = {}, remove = [] } = settings;
  const rest = withoutFields(row, Object.keys(rename));
  const moved = new Map<string, FieldShape>();
  for (const [from, to] of Object.entries(rename)) {
    const place = report.at('rename', from);
    requireField(row, from, quoted(name), place);
    if (moved.has(to) || knownField(rest, to)) {
      place.add(
        `${quoted(to)} clashes with another field of the row`,
        'Choose another name, or rename that field too.',
      );
    }
    moved.set(to, movedField(row, from));
  }
  const renamed = withFields(rest, [...moved]);
  checkDistinct(remove, report.at('remove'));
  for (const [index, field] of remove.entries()) requireField(renamed, field, quoted(name), report.at('remove', index));
  return withoutFields(renamed, remove);
}
