export type Json = null | boolean | number | string | Json[] | JsonObject;
export interface JsonObject {
  [key: string]: Json;
}

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** An unfinished flow may hold anything where a map belongs. */
export function asObject(value: unknown): JsonObject {
  return isObject(value) ? value : {};
}

/** What the page would get of a value. */
export function asJson(value: unknown): Json {
  return JSON.parse(JSON.stringify(value) ?? 'null');
}

export function sameJson(a: unknown, b: unknown): boolean {
  return JSON.stringify(a) === JSON.stringify(b);
}

/** A change that swaps exactly one key for another is taken as a rename. */
export function renamedKey(before: JsonObject, after: JsonObject): [from: string, to: string] | undefined {
  const gone = Object.keys(before).filter((key) => !Object.hasOwn(after, key));
  const added = Object.keys(after).filter((key) => !Object.hasOwn(before, key));
  return gone.length === 1 && added.length === 1 ? [gone[0], added[0]] : undefined;
}

export function nodesOf(definition: JsonObject): [name: string, settings: JsonObject][] {
  return Object.entries(asObject(definition.nodes)).map(([name, settings]) => [name, asObject(settings)]);
}

export function sourceNames(definition: JsonObject): string[] {
  return nodesOf(definition).flatMap(([name, { type }]) => (type === 'source' ? name : []));
}

/** The names that a node reads, by port. A port that is not connected yet has none. */
export function inputsOf(settings: JsonObject): (string | undefined)[] {
  return [settings.from ?? []].flat().map((name) => (typeof name === 'string' && name ? name : undefined));
}
