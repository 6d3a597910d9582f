import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parseJson } from '../../lib/core/json.ts';
import { MemoryState } from '../../lib/local/memory/state.ts';
import { checkDeployable } from '../../lib/protocol/guard.ts';
import { FORMAT_VERSION } from '../../lib/protocol/log.ts';
import { differences } from '../model/compare.ts';
import { Model } from '../model/model.ts';
import { LAST, NODES, STORED, Story } from './fixtures/story.ts';

/** The story as far as the fixture goes, on the tables that an earlier release left. */
async function opened(version: number) {
  const text = readFileSync(new URL(`fixtures/format-${version}.jsonl`, import.meta.url), 'utf8');
  const lines = text
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  const story = new Story();
  const { ports } = story.flow;
  for (let turn = 1; turn <= STORED; turn++) story.send(turn);
  ports.state = new MemoryState(
    lines.flatMap(({ state }) => (state ? { ...state, body: Buffer.from(state.body, 'base64') } : [])),
  );
  await ports.results.write(lines.flatMap(({ result }) => (result ? { ...result, row: parseJson(result.row) } : [])));
  story.flow.deploy();
  return story;
}

test.each(Array.from({ length: FORMAT_VERSION }, (_, i) => i + 1))(
  'state stored in format %i opens, and finishes with the right rows',
  async (version) => {
    const story = await opened(version);
    const { flow } = story;
    const kinds = new Set(flow.ports.state.items().map(({ partition }) => partition.split('#')[1]));
    expect([...kinds].sort()).toEqual(['chunk', 'flow', 'journal', 'log', 'receipt', 'snapshot']);
    await checkDeployable(flow.ports.state, flow.program.plan);

    await flow.process();
    for (let turn = STORED + 1; turn <= LAST; turn++) {
      story.send(turn);
      await flow.process();
    }
    await flow.wait(3);
    const model = new Model(NODES, story.events, Infinity, { orderedBelow: story.events.at(-1).time + 1 });
    for (const output of model.outputs())
      expect(differences(flow.rows(output), model.rows(output)), output).toEqual([]);
    expect(await flow.status()).toMatchObject({ events: story.events.length + 1, late: model.late.size, rejected: 1 });
  },
);

test.each(['flow', 'journal', 'log', 'receipt', 'snapshot'])(
  'a %s item of an unknown format stops the flow before it writes a row',
  async (kind) => {
    const { flow } = await opened(FORMAT_VERSION);
    const rows = flow.rows();
    for (const { partition, body } of flow.ports.state.items()) if (partition.split('#')[1] === kind) body[0] = 99;
    await expect(flow.fire()).rejects.toMatchObject({
      code: 'unknown-format',
      message: expect.stringContaining('format 99'),
    });
    expect(flow.rows()).toEqual(rows);
  },
);
