import { isObject, type Json } from '../../json-data.ts';

/** The part of JSON Schema that the flow's schema uses. */
export interface Schema {
  type?: string;
  title?: string;
  description?: string;
  default?: Json;
  examples?: Json[];
  const?: string;
  enum?: string[];
  /** What a string holds. */
  $comment?: 'field' | 'node' | 'duration' | 'expression';
  properties?: Record<string, Schema>;
  required?: string[];
  propertyNames?: Schema;
  additionalProperties?: Schema;
  maxProperties?: number;
  items?: Schema;
  oneOf?: Schema[];
  anyOf?: Schema[];
}

/** One choice of a union, and the value that it starts from. */
export interface Variant {
  id: string;
  schema: Schema;
  start: Json;
}

export function variantsOf({ oneOf, anyOf }: Schema): Variant[] {
  return (oneOf ?? anyOf ?? []).flatMap((schema): Variant[] => {
    if (schema.enum) return schema.enum.map((id) => ({ id, schema, start: id }));
    const type = schema.properties?.type?.const;
    return [{ id: type ?? schema.title?.toLowerCase() ?? '', schema, start: type ? { type } : {} }];
  });
}

export function variantOf(variants: Variant[], value: Json | undefined): Variant | undefined {
  return variants.find(({ start }) =>
    isObject(start) && isObject(value) ? start.type === value.type : start === value,
  );
}

export function nodeSchemas(flow: Schema | undefined): Map<string, Schema> {
  const variants = variantsOf(flow?.properties?.nodes.additionalProperties ?? {});
  return new Map(variants.map(({ id, schema }) => [id, schema]));
}

/** An object such as `{ sum: price }` holds one of these keys. */
export function choiceKeys({ properties = {}, maxProperties }: Schema): string[] {
  return maxProperties ? Object.keys(properties).filter((key) => properties[key].$comment === 'field') : [];
}

/** What a new entry of a list or map holds. */
export function startOf(schema: Schema): Json {
  const [key] = choiceKeys(schema);
  return key ? { [key]: schema.properties?.[key].examples?.[0] ?? '' } : (schema.enum?.[0] ?? '');
}
