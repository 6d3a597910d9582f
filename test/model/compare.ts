import { keyText } from '../../lib/core/json.ts';
import type { Row } from '../../lib/core/values.ts';

/** The model gives a range for the aggregates that test flows name so. */
const isInexact = (name: string) => name.startsWith('about');

const exactText = (row: Row) => keyText(Object.fromEntries(Object.entries(row).filter(([name]) => !isInexact(name))));

function liesWithin(row: Row, ranges: Row): boolean {
  return Object.keys(ranges)
    .filter(isInexact)
    .every((name) => {
      const range = ranges[name] as number[] | null;
      if (range === null || row[name] === null) return range === row[name];
      return range[0] <= Number(row[name]) && Number(row[name]) <= range[1];
    });
}

/** Describes how the rows differ from the model's, in whatever order. Empty if they do not. */
export function differences(actual: Row[], expected: Row[]): string[] {
  const unmatched = new Map<string, Row[]>();
  for (const row of expected) {
    const text = exactText(row);
    unmatched.set(text, [...(unmatched.get(text) ?? []), row]);
  }
  const surplus = actual.filter((row) => {
    const candidates = unmatched.get(exactText(row)) ?? [];
    const match = candidates.findIndex((ranges) => liesWithin(row, ranges));
    if (match >= 0) candidates.splice(match, 1);
    return match < 0;
  });
  return [
    ...surplus.map((row) => `surplus ${keyText(row)}`),
    ...[...unmatched.values()].flat().map((row) => `missing ${keyText(row)}`),
  ];
}
