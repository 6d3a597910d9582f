import * as z from 'zod/mini';
import { FLOW_LIMITS } from '../limits.ts';
import {
  annotated,
  duration,
  expression,
  field,
  fieldList,
  fieldName,
  flag,
  matching,
  nodeReference,
  optional,
  setting,
  text,
  wholeNumber,
} from './parts.ts';
import { sourceSettings } from './source.ts';
import { window } from './window.ts';

const common = {
  rename: optional(
    z.record(field, fieldName, 'a map of old names to new ones, such as { windowStart: since }'),
    'Rename',
    "Gives fields of this node's rows new names.",
  ),
  remove: optional(fieldList, 'Remove', "Drops fields from this node's rows, after renaming."),
  output: optional(flag, 'Output', "Stores this node's rows even though another node reads them."),
};

const from = setting(nodeReference, 'From', 'The node whose rows this one reads.');
const groupBy = optional(fieldList, 'Group by', 'Rows with the same values in these fields are handled together.');
const ownWindow = optional(window, 'Window', 'Leave it out to reuse the window of the node before.');

const FRACTION = 'a number from 0 to 1, such as 0.99';
const measure = z.strictObject(
  {
    count: optional(field, 'Count', 'The number of values that are not null, or with "*" the number of rows.', {
      examples: ['*'],
    }),
    sum: optional(field, 'Sum', 'The total. It is exact for integers and decimals.'),
    min: optional(field, 'Minimum', 'The least value.'),
    max: optional(field, 'Maximum', 'The greatest value.'),
    avg: optional(field, 'Average', 'The mean.'),
    stddev: optional(field, 'Standard deviation', 'The sample standard deviation.'),
    first: optional(field, 'First', 'The earliest value by event time, then arrival.'),
    last: optional(field, 'Last', 'The latest value by event time, then arrival.'),
    countDistinct: optional(field, 'Distinct count', 'The exact number of different values.'),
    approxCountDistinct: optional(field, 'Approximate distinct count', 'Within about 1%, in little memory.'),
    percentile: optional(field, 'Percentile', 'The value at the rank `at`, within 1%.'),
    at: optional(
      z.number(FRACTION).check(z.gte(0, FRACTION), z.lte(1, FRACTION)),
      'At',
      'The rank of a percentile: 0.5 is the median.',
      { examples: [0.99] },
    ),
  },
  'a function and a field, such as { sum: price }',
);

const order = z.strictObject(
  {
    asc: optional(field, 'Ascending', 'Least first.'),
    desc: optional(field, 'Descending', 'Greatest first.'),
  },
  'a direction and a field, such as { desc: price }',
);

function node<Type extends string, Shape extends z.core.$ZodLooseShape>(
  type: Type,
  title: string,
  description: string,
  shape: Shape,
) {
  return setting(z.strictObject({ type: z.literal(type), ...shape, ...common }), title, description);
}

export const nodeSchema = z.discriminatedUnion(
  'type',
  [
    node('source', 'Source', 'The events of one stream.', sourceSettings),
    node('filter', 'Filter', 'Keeps the rows that match.', {
      from,
      where: setting(expression, 'Where', 'A row is kept when this is true.', { examples: ['price > 100'] }),
    }),
    node('transform', 'Transform', 'Adds or replaces fields.', {
      from,
      set: setting(
        z.record(
          fieldName,
          annotated(z.union([expression, z.number(), flag, z.null()], 'an expression'), { $comment: 'expression' }),
          'a map of names to expressions',
        ),
        'Set',
        'The fields to set. Every expression reads the row as it came in.',
        { examples: [{ value: 'price * quantity' }], minProperties: 1 },
      ),
    }),
    node('dedupe', 'Dedupe', 'Keeps the first event of each id.', {
      from,
      by: setting(fieldList.check(z.minLength(1, 'at least one field')), 'By', 'The fields that identify an event.', {
        examples: [['id']],
      }),
      within: setting(duration, 'Within', "Repeats at most this far from the first event's time are dropped.", {
        examples: ['10m'],
      }),
    }),
    node('aggregate', 'Aggregate', 'One row for each window and group.', {
      from,
      window: ownWindow,
      groupBy,
      aggregates: setting(
        z.record(fieldName, annotated(measure, { minProperties: 1, maxProperties: 2 }), 'a map of names to functions'),
        'Aggregates',
        'The fields to compute.',
        { examples: [{ total: { sum: 'price' } }] },
      ),
    }),
    node('topN', 'Top N', 'The first rows of each window and group.', {
      from,
      window: ownWindow,
      groupBy,
      n: setting(wholeNumber(1, FLOW_LIMITS.topN), 'N', 'How many rows to keep.', { examples: [3] }),
      orderBy: setting(
        z
          .array(annotated(order, { minProperties: 1, maxProperties: 1 }), 'a list, such as [{ desc: price }]')
          .check(z.minLength(1, 'at least one field')),
        'Order by',
        'Later fields break ties. Nulls come last.',
        { examples: [[{ desc: 'price' }]] },
      ),
    }),
    node('join', 'Join', 'Pairs the rows of two nodes that share a window and a key.', {
      from: setting(
        z.array(nodeReference, 'two nodes, such as [orders, payments]').check(z.length(2, 'two nodes')),
        'From',
        'The left and the right node.',
        { examples: [['orders', 'payments']] },
      ),
      window: ownWindow,
      on: setting(
        z.record(field, field, 'a map of left fields to right ones'),
        'On',
        'Each field of the left node, with the field of the right node that must equal it.',
        { examples: [{ id: 'orderId' }], minProperties: 1 },
      ),
      kind: optional(z.enum(['inner', 'left']), 'Kind', 'A left join also keeps left rows that have no match.', {
        default: 'inner',
      }),
    }),
    node('sort', 'Sort', 'The events of all shards in time order.', { from }),
    node('process', 'Process', 'Your own code, with state and timers for each key.', {
      from,
      groupBy,
      module: setting(text("a file's path", 1000), 'Module', 'A TypeScript or JavaScript file, relative to the flow.', {
        examples: ['./alerts.ts'],
      }),
    }),
  ],
  'a map of settings, such as { type: sort, from: orders }',
);

const NAME_RULE = 'up to 64 letters, digits, "_" and "-"';

export const nodeName = matching(/^[A-Za-z][A-Za-z0-9_-]{0,63}$/, `${NAME_RULE}, starting with a letter`);

export const flowSettings = {
  $schema: optional(z.string('text'), 'Schema', 'Tells an editor where the schema of this file is.'),
  name: setting(
    matching(/^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$/, `${NAME_RULE}, starting with a letter or digit`),
    'Name',
    "The flow's name.",
    { examples: ['shop'] },
  ),
  version: optional(
    wholeNumber(1, 999_999_999),
    'Version',
    'Raise it to start with empty state, after a change that the stored state does not fit.',
    { default: 1 },
  ),
};

export type NodeSettings = z.infer<typeof nodeSchema>;
export type NodeType = NodeSettings['type'];
export type MeasureSettings = z.infer<typeof measure>;

/** What a flow file holds. */
export interface FlowDefinition {
  name: string;
  version?: number;
  nodes: Record<string, NodeSettings>;
}
