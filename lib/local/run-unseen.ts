import { distance } from 'fastest-levenshtein';
import { describeValue } from '../core/json.ts';
import { EventReader } from './file-events.ts';
import { fieldsOf, looseName } from './file-names.ts';
import type { Feed } from './run-feed.ts';

/** Shorter names that differ by a letter are mostly different words. */
const SHORTEST_TYPO = 5;
const SHORTEST_DOUBLE_TYPO = 10;

export interface UnseenField {
  message: string;
  /** The events have a field that was surely meant. */
  isMistake: boolean;
}

function isNearMiss(wanted: string, present: string): boolean {
  const [a, b] = [looseName(wanted), looseName(present)];
  if (a === b) return true;
  if (a.replace(/\d/g, '') === b.replace(/\d/g, '')) return false;
  // A parent that both share must not make `user.id` and `user.ip` look like long names.
  const parent = a.slice(0, a.lastIndexOf('.') + 1);
  const length = Math.max(a.length, b.length) - (b.startsWith(parent) ? parent.length : 0);
  if (length < SHORTEST_TYPO || Math.abs(a.length - b.length) > 2) return false;
  const edits = distance(a, b);
  const isSwap = [...a].sort().join('') === [...b].sort().join('');
  const keepsEnds = a[0] === b[0] && a.at(-1) === b.at(-1);
  return (
    edits === 1 || (edits === 2 && (isSwap || (keepsEnds && length >= SHORTEST_DOUBLE_TYPO && a.length !== b.length)))
  );
}

/** Says what is known about fields that the flow names and no event has had. */
export function explainUnseen({ source, csv, sample, fieldsInUse }: Feed, unseen: string[]): UnseenField[] {
  const rows = sample && !csv ? new EventReader(source, undefined).read(sample).map((event) => event.row()) : [];
  const present = new Set(csv?.columns ?? rows.flatMap((row) => (row ? fieldsOf(row).map(([path]) => path) : [])));
  if (present.size === 0) return [];
  const unused = [...present].filter((name) => !fieldsInUse.includes(name));
  return unseen.map((field) => {
    const meant = unused.find((name) => isNearMiss(field, name));
    const fact = `No event of source "${source.name}" has the field ${describeValue(field)}`;
    return meant === undefined
      ? { isMistake: false, message: `${fact}, so it reads as null. The events have ${describeValue([...present])}.` }
      : { isMistake: true, message: `${fact}, but they have ${describeValue(meant)}. Correct the name in the flow.` };
  });
}
