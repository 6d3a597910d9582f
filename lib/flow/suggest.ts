import { distance } from 'fastest-levenshtein';

/** What other tools call our settings and functions. */
const OTHER_NAMES = new Map(
  Object.entries({
    average: 'avg',
    mean: 'avg',
    median: 'percentile',
    distinct: 'countDistinct',
    sliding: 'rolling',
    hopping: 'rolling',
    hop: 'rolling',
    tumble: 'tumbling',
    slide: 'every',
    step: 'every',
    input: 'from',
    keyby: 'groupBy',
    partitionby: 'groupBy',
    limit: 'n',
    map: 'transform',
    jsonl: 'json',
    ndjson: 'json',
    separator: 'delimiter',
    text: 'string',
    int: 'number',
    integer: 'number',
    float: 'number',
    double: 'number',
    bool: 'boolean',
    timestamp: 'time',
    string: 'text',
    len: 'length',
    substr: 'substring',
    includes: 'contains',
    tolowercase: 'lower',
    touppercase: 'upper',
    least: 'min',
    greatest: 'max',
    ifnull: 'coalesce',
    power: 'pow',
    log: 'ln',
  }),
);

const MAX_LISTED = 12;
const MAX_QUOTED = 60;

export function quoted(text: string): string {
  return JSON.stringify(text.length > MAX_QUOTED ? `${text.slice(0, MAX_QUOTED).toWellFormed()}...` : text);
}

/** The candidate that was probably meant, if one is near enough. */
export function closest(word: string, candidates: readonly string[]): string | undefined {
  const lowered = word.slice(0, MAX_QUOTED).toLowerCase();
  const known = OTHER_NAMES.get(lowered);
  if (known && candidates.includes(known)) return known;
  let best: string | undefined;
  let least = lowered.length < 3 ? 1 : lowered.length < 4 ? 2 : 3;
  for (const candidate of candidates) {
    const other = candidate.slice(0, MAX_QUOTED).toLowerCase();
    // People seldom get the first letter wrong.
    const edits = distance(lowered, other) + (lowered[0] === other[0] ? 0 : 0.5);
    if (edits < least) [best, least] = [candidate, edits];
  }
  return best;
}

export function listed(names: readonly string[]): string {
  return `${names.slice(0, MAX_LISTED).join(', ')}${names.length > MAX_LISTED ? ', ...' : ''}`;
}

/** A fix for a name that is not among the candidates. */
export function suggest(word: string, candidates: readonly string[]): string | undefined {
  const meant = closest(word, candidates);
  if (meant) return `Did you mean ${quoted(meant)}?`;
  return candidates.length ? `Choose from: ${listed(candidates)}.` : undefined;
}

/** The nearest text that has only letters, digits, `_` and `-`, and starts with a letter. */
export function plainName(text: string): string {
  const unaccented = text.slice(0, MAX_QUOTED).normalize('NFKD').replace(/\p{M}/gu, '');
  return unaccented.replace(/[^\w-]+/g, '-').replace(/^[^A-Za-z]+|-$/g, '');
}
