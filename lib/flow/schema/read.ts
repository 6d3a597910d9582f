import type * as z from 'zod/mini';
import { describeValue } from '../../core/json.ts';
import { isRow, type Row, type Value } from '../../core/values.ts';
import type { Report } from '../problems.ts';
import { closest, listed, plainName, quoted } from '../suggest.ts';
import { annotationsOf } from './parts.ts';

type Schema = z.ZodMiniType;

/** The settings that are valid, and the names of those that are wrong or missing. */
export interface ReadSettings<Settings> {
  valid: Partial<Settings>;
  broken: Set<string>;
}

const UNIT_WORDS: [spelling: RegExp, unit: string][] = [
  [/^(?:ms|milli)/, 'ms'],
  [/^mo/, 'mo'],
  [/^[smhdw]/, ''],
];

function durationFix(value: Value): string | undefined {
  if (typeof value === 'number') return `Add a unit, as in ${value}s.`;
  const [, amount, word] = /^(-?[\d.]{1,20}) ?([a-z]+)$/.exec(`${value}`.toLowerCase()) ?? [];
  const unit = UNIT_WORDS.find(([spelling]) => word && spelling.test(word));
  return unit && `Did you mean ${amount}${unit[1] || word[0]}?`;
}

function example(schema: Schema): string | undefined {
  const value = annotationsOf(schema).examples?.[0];
  return value === undefined
    ? undefined
    : JSON.stringify(value)
        .replace(/"([\w./ ]+)"/g, '$1')
        .replace(/[:,]/g, '$& ');
}

function fixFor(schema: Schema, value: Value): string | undefined {
  const { type } = schema.def;
  if (type === 'array' && value !== null && !Array.isArray(value)) return 'Put it in [square brackets].';
  if (annotationsOf(schema).$comment === 'duration') return durationFix(value) ?? 'For example: 30s.';
  if (type === 'string' && value !== null && typeof value !== 'object' && schema.safeParse(`${value}`).success) {
    return 'Put it in quotes.';
  }
  if (type === 'number' && typeof value === 'string' && schema.safeParse(Number(value)).success) {
    return 'Take it out of the quotes.';
  }
  const plain = typeof value === 'string' && type === 'string' && plainName(value);
  if (plain && schema.safeParse(plain).success) return `Did you mean ${quoted(plain)}?`;
  return example(schema) && `For example: ${example(schema)}`;
}

function mismatch(value: Value, expected: string, report: Report, fix: string | undefined): void {
  const found = value === null ? 'empty' : describeValue(value);
  if (fix) report.add(`must be ${expected}, but is ${found}`, fix);
  else report.add(`cannot be ${found}`, `Make it ${expected}.`);
}

function explainChoice(choices: string[], value: Value | undefined, report: Report): void {
  const expected = `one of ${listed(choices.map((choice) => (/\w/.test(choice) ? choice : quoted(choice))))}`;
  const meant = typeof value === 'string' ? closest(value, choices) : undefined;
  if (value === undefined) report.add('is missing', `Set it to ${expected}.`);
  else mismatch(value, expected, report, meant && `Did you mean ${quoted(meant)}?`);
}

/** The option of a union that the value's `type` selects. */
export function selectOption(union: z.ZodMiniUnion, value: Row, report: Report): z.ZodMiniObject | undefined {
  const options = union.def.options as z.ZodMiniObject[];
  const types = options.map((option) => `${(option.shape.type as z.ZodMiniLiteral).def.values[0]}`);
  const selected = options[types.indexOf(value.type as string)];
  if (!selected) explainChoice(types, value.type, report.at('type'));
  return selected;
}

/** Reports what is wrong inside a list or map. False means that the fault is with the value as a whole. */
function explainParts(schema: Schema, value: Value, report: Report): boolean {
  const def = schema.def as z.core.$ZodTypes['_zod']['def'];
  const before = report.problems.length;
  if (def.type === 'array' && Array.isArray(value)) {
    for (const [index, item] of value.entries()) conforms(def.element as Schema, item, report.at(index));
  } else if (def.type === 'record' && isRow(value)) {
    for (const [name, item] of Object.entries(value)) {
      if (conforms(def.keyType as Schema, name, report.at(name)))
        conforms(def.valueType as Schema, item, report.at(name));
    }
  } else if (def.type === 'object' && isRow(value)) {
    readSettings(def.shape, value, report, annotationsOf(schema).title?.toLowerCase());
  } else if (def.type === 'union') {
    const option =
      'discriminator' in def
        ? isRow(value) && selectOption(schema as z.ZodMiniUnion, value, report)
        : (def.options as Schema[]).find((each) =>
            each.def.type === 'object' ? isRow(value) : each.def.type === typeof value,
          );
    if (option) conforms(option, value, report);
  }
  return report.problems.length > before;
}

/** Zod decides what is valid. This walks the same schema to say why not, with a place and a fix. */
export function conforms(outer: Schema, value: Value, report: Report): boolean {
  const schema = outer.def.type === 'optional' ? (outer as z.ZodMiniOptional<Schema>).def.innerType : outer;
  const { error } = schema.safeParse(value);
  if (!error) return true;
  if (schema.def.type === 'enum') explainChoice((schema as z.ZodMiniEnum).options as string[], value, report);
  else if (!explainParts(schema, value, report))
    mismatch(value, error.issues[0].message, report, fixFor(schema, value));
  return false;
}

/** Checks each setting alone, so that one mistake does not hide the others. */
export function readSettings<Shape extends z.core.$ZodShape>(
  shape: Shape,
  written: Row,
  report: Report,
  title?: string,
): ReadSettings<z.infer<z.ZodMiniObject<Shape>>> {
  const names = Object.keys(shape);
  const valid: Row = {};
  const broken = new Set<string>();
  for (const [name, value] of Object.entries(written)) {
    if (names.includes(name)) {
      if (conforms(shape[name] as Schema, value, report.at(name))) valid[name] = value;
      else broken.add(name);
      continue;
    }
    const unset = names.filter((other) => !Object.hasOwn(written, other));
    const fix = unset.length ? `Remove it. You can also set: ${listed(unset)}.` : 'Remove it.';
    const meant = closest(name, unset);
    if (meant) broken.add(meant);
    const owner = title ? ` of this ${title}` : '';
    report.at(name).add(`is not a setting${owner}`, meant ? `Did you mean ${quoted(meant)}?` : fix);
  }
  for (const name of names) {
    const schema = shape[name] as Schema;
    if (schema.def.type === 'optional' || Object.hasOwn(written, name) || broken.has(name)) continue;
    broken.add(name);
    const sample = example(schema);
    report.at(name).add('is missing', sample ? `Add it, as in ${name}: ${sample}` : annotationsOf(schema).description);
  }
  return { valid: valid as never, broken };
}
