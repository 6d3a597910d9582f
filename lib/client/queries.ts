import type { ResultQuery, StoredResult } from '../aws/result-reader.ts';
import { keyText } from '../core/json.ts';
import { type Row, toValue } from '../core/values.ts';
import { groupFieldsOf, outputsOf, type Plan } from '../flow/plan.ts';
import { choose, InvalidRequestError } from './errors.ts';

/** A date, or epoch milliseconds. */
export type Time = Date | number;

export interface Versioned {
  /** An earlier version of the flow. The default is the one that is running. */
  version?: number;
}

export interface Range extends Versioned {
  /** Inclusive. */
  from?: Time;
  /** Exclusive. */
  to?: Time;
  newestFirst?: boolean;
  limit?: number;
  /** Go on after the result that had this `cursor`, in an otherwise equal query. */
  cursor?: string;
}

export interface Selection<Output extends string = string> extends Versioned {
  /** Needed when the flow has several outputs. */
  output?: Output;
  /** A value for each of the output's `groupBy` fields. */
  group?: Record<string, unknown>;
}

/** `from` and `to` apply to a result's `time`: its window's end minus 1 ms, or its event's time. */
export interface Query<Output extends string = string> extends Selection<Output>, Range {}

export interface Result<Fields = Row> extends Omit<StoredResult, 'row'> {
  row: Fields;
}

const LARGEST_PAGE = 1000;

function epochOf(time: Time | undefined, name: string): number | undefined {
  const epoch = time instanceof Date ? time.getTime() : time;
  if (epoch === undefined || (typeof epoch === 'number' && !Number.isNaN(epoch))) return epoch;
  throw new InvalidRequestError(`\`${name}\` must be a valid Date or epoch milliseconds.`);
}

export function resolveRange(plan: Plan, range: Range): Omit<ResultQuery, 'output'> {
  const { version = plan.version, newestFirst, limit, cursor } = range;
  if (limit !== undefined && !(Number.isInteger(limit) && limit > 0)) {
    throw new InvalidRequestError('`limit` must be a whole number above 0.');
  }
  return {
    version,
    from: epochOf(range.from, 'from'),
    to: epochOf(range.to, 'to'),
    descending: newestFirst,
    after: cursor,
    pageSize: limit !== undefined && limit <= LARGEST_PAGE ? limit : undefined,
  };
}

/** Another version may have had other outputs and groups, so its names are taken on trust. */
export function resolveQuery(plan: Plan, query: Query): ResultQuery {
  const range = resolveRange(plan, query);
  const current = range.version === plan.version;
  const output = (current ? undefined : query.output) ?? choose('output', outputsOf(plan), query.output).name;
  const { group } = query;
  if (!group) return { ...range, output };
  const given = Object.keys(group);
  const fields = outputsOf(plan).some(({ name }) => name === output) ? groupFieldsOf(plan, output) : given;
  const fits = given.length === fields.length && fields.every((field) => given.includes(field));
  if (!fits && current) {
    throw new InvalidRequestError(
      fields.length
        ? `A group of "${output}" needs a value for each of these fields and no other: ${fields.join(', ')}.`
        : `Output "${output}" has no groups.`,
    );
  }
  return { ...range, output, group: keyText((fits ? fields : given).map((field) => toValue(group[field]))) };
}

export async function* limited<Item>(items: AsyncIterable<Item>, limit = Infinity): AsyncGenerator<Item> {
  let count = 0;
  for await (const item of items) {
    yield item;
    if (++count >= limit) return;
  }
}
