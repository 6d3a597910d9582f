import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { inputFile, scratch } from '../support/files.mjs';
import { judged, median, runProcess, TIDEMARK } from '../support/measure.mjs';
import { checkRows, ExpectedTotals, readRows } from '../support/rows.mjs';
import { BASE } from '../workloads/base.mjs';

export function* startUp({ scaled }) {
  const flow = join(scratch, 'flow.yaml');
  writeFileSync(flow, stringify({ name: 'start-up', nodes: BASE.tumbling.nodes }));
  const input = inputFile(BASE.tumbling, 10);
  const expected = new ExpectedTotals(10_000).addLines(readFileSync(input, 'utf8').trim().split('\n')).rows();

  const rounds = Array.from({ length: scaled(21) }, () => {
    const node = runProcess([process.execPath, '-e', '']).ms;
    const check = runProcess([...TIDEMARK, 'check', flow]).ms;
    const run = runProcess([...TIDEMARK, 'run', flow, input]);
    checkRows(readRows(run.output), expected);
    return { node, check, run: run.ms };
  });
  const typical = (name) => median(rounds.map((round) => round[name]));
  for (const name of ['check', 'run']) {
    const ratio = judged(typical(name) / typical('node'), 'times node -e ""', { atMost: 4 });
    yield `${name} ${ratio}; ${typical(name).toFixed(0)} ms against ${typical('node').toFixed(0)} ms`;
  }
}
