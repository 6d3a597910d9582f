import { readFileSync } from 'node:fs';

const isObject = (value) => value !== null && typeof value === 'object';
const isFraction = (value) => typeof value === 'number' && !Number.isInteger(value);

export function readRows(file) {
  const bytes = readFileSync(file);
  const rows = [];
  for (let start = 0; start < bytes.length; ) {
    const end = bytes.indexOf('\n', start) + 1 || bytes.length;
    rows.push(JSON.parse(bytes.toString('utf8', start, end)));
    start = end;
  }
  return rows;
}

/** Leaves out `average`, whose last digits depend on the order of addition. */
function sortKey(value) {
  if (!isObject(value)) return JSON.stringify(value);
  return Object.keys(value)
    .filter((name) => name !== 'average')
    .sort()
    .map((name) => sortKey(value[name]))
    .join();
}

const sorted = (rows) =>
  rows
    .map((row) => ({ row, key: sortKey(row) }))
    .sort((a, b) => (a.key < b.key ? -1 : Number(a.key > b.key)))
    .map(({ row }) => row);

function same(a, b) {
  if (!isObject(a) || !isObject(b)) {
    const isRounded = typeof a === typeof b && (isFraction(a) || isFraction(b));
    return isRounded ? Math.abs(a - b) <= 1e-9 * Math.abs(b) : a === b;
  }
  const names = Object.keys(a);
  return names.length === Object.keys(b).length && names.every((name) => same(a[name], b[name]));
}

/** Throws unless there are rows and they are the expected ones. Returns how many. */
export function checkRows(got, expected, { ordered = false } = {}) {
  if (!expected.length) throw new Error('WRONG: no rows are expected, so nothing would be checked');
  const [a, b] = ordered ? [got, expected] : [sorted(got), sorted(expected)];
  for (let i = 0; i < Math.max(a.length, b.length); i++) {
    if (same(a[i], b[i])) continue;
    const first = `got ${JSON.stringify(a[i])}, expected ${JSON.stringify(b[i])}`;
    throw new Error(`WRONG: ${a.length} rows for ${b.length}; ${first}`);
  }
  return a.length;
}

/** The rows of the `totals` node over tumbling windows, worked out without the engine. */
export class ExpectedTotals {
  #groups = new Map();

  constructor(sizeMs) {
    this.sizeMs = sizeMs;
  }

  add({ ts, auction, price }) {
    const start = Math.floor(ts / this.sizeMs) * this.sizeMs;
    const key = `${start} ${auction}`;
    if (!this.#groups.has(key)) this.#groups.set(key, { start, auction, bids: 0, total: 0, highest: price });
    const group = this.#groups.get(key);
    group.bids++;
    group.total += price;
    group.highest = Math.max(group.highest, price);
    return this;
  }

  addLines(lines) {
    for (const line of lines) this.add(JSON.parse(line));
    return this;
  }

  rows(endingBy = Infinity) {
    const iso = (time) => new Date(time).toISOString();
    return [...this.#groups.values()]
      .filter(({ start }) => start + this.sizeMs <= endingBy)
      .map(({ start, ...row }) => {
        const end = start + this.sizeMs;
        return { ...row, windowStart: iso(start), windowEnd: iso(end), windowTime: iso(end - 1) };
      });
  }
}
