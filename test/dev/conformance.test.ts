import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { toJson } from '../../lib/core/json.ts';
import { sourcesOf } from '../../lib/flow/plan.ts';
import { programOf } from '../../lib/flow/program.ts';
import { startDev } from '../../lib/local/dev/index.ts';
import { fileChunks } from '../../lib/local/file-chunks.ts';
import { eventLines } from '../../lib/local/file-events.ts';
import { collect, eventually } from '../cli/tidemark.ts';
import { conformanceCases, difference } from '../conformance/rows.ts';

const cases = conformanceCases().filter(({ replay }) => !replay);

test.each(cases)('$name holds on three shards', async ({ flowPath, inputPath, expected, rejected, ...spec }) => {
  const definition = parse(readFileSync(flowPath, 'utf8'));
  // The last windows are written when the stream is found idle.
  for (const node of Object.values<{ type: string; idle?: object }>(definition.nodes)) {
    if (node.type === 'source') node.idle = { after: '100ms' };
  }
  const program = programOf(definition);
  const problems: string[] = [];
  const dev = await startDev(program, { shards: 3, onProblem: (problem) => problems.push(problem) });
  try {
    // As one batch the file is one round, so nothing is late, in whatever order it is.
    async function* wholeFile() {
      yield (await collect(eventLines(fileChunks(inputPath), sourcesOf(program.plan)[0], inputPath))).flat();
    }
    const { events } = await dev.client.sendLines(wholeFile());
    await eventually(async () => {
      await dev.settled();
      expect(await dev.client.status()).toMatchObject({ quiet: true, events });
    });
    await eventually(async () => {
      await dev.settled();
      const rows = (await collect(dev.client.query())).map(({ row }) => JSON.parse(toJson(row)));
      expect(difference(rows, expected, spec)).toBeUndefined();
    });
    expect(await collect(dev.client.rejected())).toHaveLength(rejected);
    expect(await collect(dev.client.late())).toEqual([]);
    expect(problems).toEqual([]);
  } finally {
    await dev.stop();
  }
});
