import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';

const CASES = join(import.meta.dirname, 'cases');
const ROUNDING = 1e-9;

export const parseLines = (text: string) =>
  text
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));

/** Each folder has a flow, the rows that it must give, and a `case.json` that names its input. */
export function conformanceCases() {
  return readdirSync(CASES)
    .filter((name) => existsSync(join(CASES, name, 'case.json')))
    .map((name) => {
      const spec = JSON.parse(readFileSync(join(CASES, name, 'case.json'), 'utf8'));
      return {
        name,
        flowPath: join(CASES, name, 'flow.yaml'),
        inputPath: resolve(CASES, name, spec.input),
        replay: Boolean(spec.args?.includes('--replay')),
        expected: parseLines(readFileSync(join(CASES, name, 'expected.jsonl'), 'utf8')),
        late: spec.late as number[] | undefined,
        rejected: (spec.rejected ?? 0) as number,
        ordered: Boolean(spec.ordered),
        tolerance: (spec.tolerance ?? ROUNDING) as number,
      };
    });
}

function isNear(a: number, b: number, tolerance: number) {
  if (tolerance <= ROUNDING && Number.isInteger(a) && Number.isInteger(b)) return a === b;
  return Math.abs(a - b) <= tolerance * Math.max(Math.abs(a), Math.abs(b));
}

/** A row as its shape with the numbers left out, and those numbers, which may differ by rounding. */
function takeApart(row: unknown) {
  const numbers: number[] = [];
  const shape = JSON.stringify(row, (_, value) => {
    if (typeof value === 'bigint') return `${value}n`;
    if (typeof value === 'number') return numbers.push(value) && 0;
    if (!value || typeof value !== 'object' || Array.isArray(value)) return value;
    return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
  });
  return { shape, numbers };
}

type Parts = ReturnType<typeof takeApart>;

function compare(a: Parts, b: Parts, tolerance: number) {
  if (a.shape !== b.shape) return a.shape < b.shape ? -1 : 1;
  const i = a.numbers.findIndex((number, place) => !isNear(number, b.numbers[place], tolerance));
  return i < 0 ? 0 : a.numbers[i] - b.numbers[i];
}

/** Describes the first difference between two lists of parsed JSON rows, or returns undefined. */
export function difference(got: unknown[], expected: unknown[], { ordered = false, tolerance = ROUNDING } = {}) {
  const [a, b] = [got, expected].map((rows) => {
    const parts = rows.map(takeApart);
    return ordered ? parts : parts.sort((x, y) => compare(x, y, ROUNDING));
  });
  for (let i = 0; i < Math.max(a.length, b.length); i++) {
    if (a[i] && b[i] && compare(a[i], b[i], tolerance) === 0) continue;
    const [found, wanted] = [a[i], b[i]].map((parts) => (parts ? `${parts.shape} with ${parts.numbers}` : 'nothing'));
    return `${a.length} rows for ${b.length}; got ${found}, expected ${wanted}`;
  }
  return undefined;
}
