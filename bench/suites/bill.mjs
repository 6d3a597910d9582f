import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DEFAULT_BATCHING_WINDOW_SECONDS } from '../../dist/lib/aws/defaults.js';
import { HOURS_PER_MONTH } from '../../dist/lib/local/estimate/prices.js';
import { flowFile, generate, scratch } from '../support/files.mjs';
import { judged, onOneCore, runProcess, TIDEMARK } from '../support/measure.mjs';
import { bid } from '../workloads/events.mjs';
import { source, totals, tumbling } from '../workloads/pieces.mjs';

const KEYS = 100;
const RATE = 1000;

/** 100 keys in one-minute windows, one event a record, on 2 shards. */
export function* bill({ scaled }) {
  const flow = flowFile('bill', { events: source('ts'), totals: totals(tumbling('1m')) });
  const sample = join(scratch, 'sample.jsonl');
  const lines = [...generate(bid, 10_000)]
    .flat()
    .map((line, i) => JSON.stringify({ ...JSON.parse(line), auction: i % KEYS }));
  writeFileSync(sample, lines.join('\n'));
  const estimate = (...options) => {
    const { output } = runProcess(onOneCore([...TIDEMARK, 'estimate', flow, sample, '--json', ...options]));
    return JSON.parse(readFileSync(output, 'utf8'));
  };
  const byService = ({ charges }) =>
    ['Lambda', 'DynamoDB', 'CloudWatch']
      .map((name) => [name, charges.reduce((sum, { service, dollars }) => sum + (service === name ? dollars : 0), 0)])
      .map(([name, dollars]) => `${name} $${dollars.toFixed(2)}`)
      .join(', ');

  const rate = Math.max(KEYS, scaled(RATE));
  for (const seconds of [1, 2, 3, 5, 10]) {
    const result = estimate('--rate', `${rate}`, '--shards', '2', '--batching-window', `${seconds}`);
    const { minutes, rows } = result.metered;
    if (rows !== KEYS * minutes) throw new Error(`WRONG: ${rows} rows in ${minutes} minutes`);
    const units = result.charges.find(({ item }) => item === 'write units').quantity;
    const writes = judged((100 * units) / (rate * 3600 * HOURS_PER_MONTH), 'write units per 100 events', { atMost: 1 });
    const label = `${seconds} s batches${seconds === DEFAULT_BATCHING_WINDOW_SECONDS ? ' (the default)' : ''}`;
    yield `${label}: ${judged(result.processing, 'dollars a month', { atMost: 17 })}; ${byService(result)}; ${writes}`;
  }
  const idle = estimate('--rate', '0', '--shards', '2');
  yield `no traffic: ${judged(idle.processing, 'dollars a month', { atMost: 3 })}; ${byService(idle)}`;
}
