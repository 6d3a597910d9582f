import * as z from 'zod/mini';
import { DURATION } from '../duration.ts';
import { FLOW_LIMITS } from '../limits.ts';

// The error text of each schema says what it expects, and follows "must be" in a problem's message.

export interface Annotations {
  title?: string;
  description?: string;
  default?: unknown;
  examples?: unknown[];
  /** Tells a form what a string holds. */
  $comment?: 'field' | 'node' | 'duration' | 'expression';
  minProperties?: number;
  maxProperties?: number;
}

export function annotated<Schema extends z.ZodMiniType>(schema: Schema, annotations: Annotations): Schema {
  const copy = schema.clone();
  z.globalRegistry.add<z.ZodMiniType>(copy, { ...annotationsOf(schema), ...annotations });
  return copy;
}

export function annotationsOf(schema: z.core.$ZodType): Annotations {
  return z.globalRegistry.get(schema) ?? {};
}

export function setting<Schema extends z.ZodMiniType>(
  schema: Schema,
  title: string,
  description: string,
  more?: Annotations,
): Schema {
  return annotated(schema, { title, description, ...more });
}

export function optional<Schema extends z.ZodMiniType>(
  schema: Schema,
  title: string,
  description: string,
  more?: Annotations,
): z.ZodMiniOptional<Schema> {
  return z.optional(setting(schema, title, description, more));
}

export function matching(pattern: RegExp, expected: string): z.ZodMiniString<string> {
  return z.string(expected).check(z.regex(pattern, expected));
}

export function text(expected: string, maxLength: number): z.ZodMiniString<string> {
  return z.string(expected).check(z.minLength(1, expected), z.maxLength(maxLength, `at most ${maxLength} characters`));
}

export function wholeNumber(least: number, most: number): z.ZodMiniNumberFormat {
  const expected = `a whole number from ${least} to ${most}`;
  return z.int(expected).check(z.gte(least, expected), z.lte(most, expected));
}

export const flag = z.boolean('true or false');
export const fieldName = text('a field name', FLOW_LIMITS.fieldNameLength);
export const field = annotated(fieldName, { $comment: 'field' });
export const fieldList = z.array(field, 'a list of fields, such as [region, product]');
export const nodeReference = annotated(text("a node's name", FLOW_LIMITS.fieldNameLength), { $comment: 'node' });
export const expression = annotated(text('an expression', FLOW_LIMITS.expressionLength), { $comment: 'expression' });
export const duration = annotated(matching(DURATION, 'a number and a unit (ms, s, m, h, d, w or mo)'), {
  $comment: 'duration',
});
