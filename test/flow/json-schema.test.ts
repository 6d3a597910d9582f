import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { z } from 'zod';
import { flowJsonSchema } from '../../lib/flow/json-schema.ts';
import { conformanceCases } from '../conformance/rows.ts';
import { hourly, sales, shop, source } from './flows.ts';

const schema = flowJsonSchema();
const accepts = (flow: unknown) => z.fromJSONSchema(schema).safeParse(flow).success;

function settingsIn(value: unknown): [string, { title?: string; description?: string; const?: string }][] {
  if (typeof value !== 'object' || !value) return [];
  const own = 'properties' in value ? Object.entries(value.properties as object) : [];
  return [...own, ...Object.values(value).flatMap(settingsIn)];
}

test('the schema accepts the flows of the conformance cases', () => {
  const cases = conformanceCases();
  expect(cases.length).toBeGreaterThan(40);
  expect(cases.filter(({ flowPath }) => !accepts(parse(readFileSync(flowPath, 'utf8'))))).toEqual([]);
});

test.each([
  ['an unknown setting', { sales: sales({ groupby: [] }) }],
  ['a duration without a unit', { sales: sales({ window: { ...hourly, size: '5' } }) }],
  ['a source without a time', { orders: source({ time: undefined }) }],
])('the schema refuses %s', (_, nodes) => expect(accepts(shop(nodes))).toBe(false));

test('every setting has a title and a description, and is in the reference', () => {
  const settings = settingsIn(schema).filter(([, setting]) => !setting.const);
  const reference = readFileSync(new URL('../../docs/flows.md', import.meta.url), 'utf8');
  const words = new Set(reference.match(/`[^`\n]+`/g)?.flatMap((code) => code.split(/[^\w$]/)));
  const lacking = settings.filter(([name, { title, description }]) => !title || !description || !words.has(name));
  expect(settings.length).toBeGreaterThan(50);
  expect(lacking.map(([name]) => name)).toEqual([]);
});
