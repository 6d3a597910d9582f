import { expect, test } from 'vitest';
import { loadFlow } from '../../lib/flow/load.ts';
import { sourcesOf } from '../../lib/flow/plan.ts';
import { fileChunks } from '../../lib/local/file-chunks.ts';
import { runFlow } from '../../lib/local/run.ts';
import { conformanceCases, difference } from './rows.ts';

test.each(conformanceCases())('$name', async (spec) => {
  const program = await loadFlow(spec.flowPath);
  const input = { source: sourcesOf(program.plan)[0].name, name: 'input', stream: fileChunks(spec.inputPath) };
  const seen = { rows: [], late: [], rejected: [] };
  for await (const event of runFlow(program, [input], spec.replay ? 'replay' : 'complete')) {
    if (event.type === 'rows') seen.rows.push(...event.items.map((item) => JSON.parse(item.json)));
    if (event.type === 'kept') for (const kept of event.events) seen[kept.kind].push(kept.event.id);
  }
  expect(difference(seen.rows, spec.expected, spec)).toBeUndefined();
  if (spec.late || !spec.replay) expect(seen.late.sort((a, b) => a - b)).toEqual(spec.late ?? []);
  expect(seen.rejected).toHaveLength(spec.rejected);
});

test('the comparison allows for order and rounding, and nothing else', () => {
  expect(difference([{ a: 0.1 + 0.2, b: 'x' }, { a: 1 }], [{ a: 1 }, { b: 'x', a: 0.3 }])).toBeUndefined();
  expect(difference([{ a: 2 }, { a: 1 }], [{ a: 1 }, { a: 2 }], { ordered: true })).toContain('expected');
  expect(difference([{ a: 1e12 }], [{ a: 1e12 + 1 }])).toContain('expected');
  expect(difference([{ a: '0' }], [{ a: 0 }])).toContain('expected');
  expect(difference([{ a: 1 }], [{ a: 1 }, { a: 1 }])).toContain('1 rows for 2');
});
