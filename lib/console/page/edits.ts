import { asObject, inputsOf, type Json, type JsonObject, nodesOf } from '../json-data.ts';

/** A copy with one key set, or left out if the value is undefined. */
export function withKey(object: JsonObject, key: string, value: Json | undefined): JsonObject {
  if (value !== undefined) return { ...object, [key]: value };
  const { [key]: _dropped, ...rest } = object;
  return rest;
}

export function withKeyRenamed(object: JsonObject, from: string, to: string): JsonObject {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [key === from ? to : key, value]));
}

export function freeName(taken: JsonObject, stem: string): string {
  let name = stem;
  for (let n = 2; Object.hasOwn(taken, name); n++) name = `${stem}${n}`;
  return name;
}

export function withNode(flow: JsonObject, name: string, settings: JsonObject | undefined): JsonObject {
  return { ...flow, nodes: withKey(asObject(flow.nodes), name, settings) };
}

export function portsOf(type: Json | undefined): number {
  if (type === 'source') return 0;
  return type === 'join' ? 2 : 1;
}

function withInputs(settings: JsonObject, inputs: (string | undefined)[]): JsonObject {
  const { type, from: _old, ...rest } = settings;
  if (!inputs.some(Boolean)) return withKey(settings, 'from', undefined);
  const from = portsOf(type) === 2 ? [inputs[0] ?? '', inputs[1] ?? ''] : (inputs[0] ?? '');
  return 'from' in settings ? { ...settings, from } : { type, from, ...rest };
}

/** Joins a node's port to `input`, or frees the port. */
export function connect(flow: JsonObject, name: string, port: number, input: string | undefined): JsonObject {
  const settings = asObject(asObject(flow.nodes)[name]);
  const inputs = inputsOf(settings);
  inputs[port] = input;
  return withNode(flow, name, withInputs(settings, inputs));
}

function redirectReaders(flow: JsonObject, from: string, to: string | undefined): JsonObject {
  return nodesOf(flow).reduce((result, [name, settings]) => {
    if (!inputsOf(settings).includes(from)) return result;
    const inputs = inputsOf(settings).map((input) => (input === from ? to : input));
    return withNode(result, name, withInputs(settings, inputs));
  }, flow);
}

export function renameNode(flow: JsonObject, from: string, to: string): JsonObject {
  return redirectReaders({ ...flow, nodes: withKeyRenamed(asObject(flow.nodes), from, to) }, from, to);
}

export function removeNode(flow: JsonObject, name: string): JsonObject {
  return redirectReaders(withNode(flow, name, undefined), name, undefined);
}
