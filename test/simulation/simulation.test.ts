import { expect, test } from 'vitest';
import { runBundled } from './bundle.mjs';
import { simulate } from './simulate.ts';
import { FAULT_NAMES } from './world.ts';

const RARE_PATHS = [
  ...['split', 'merge', 'silent shard', 'days of outage', 'deletion by time to live', 'deployment in place'],
  ...[
    'timeout',
    'ingest resumed',
    'fire busy',
    'fire unfinished',
    'shard parked',
    'snapshot',
    'chunk',
    'row withdrawn',
  ],
  ...['watermark', 'idle', 'early', 'late'].map((cause) => `row fired by ${cause}`),
];

test('300 seeds pass, and between them meet every fault', { timeout: 0 }, async () => {
  const { stdout, stderr } = await runBundled(['--seeds', '300'], { stdio: 'pipe' });
  expect(stdout, stderr).toContain('300 of 300 seeds passed');
  for (const what of [...FAULT_NAMES, ...RARE_PATHS]) expect(stdout).toContain(`  ${what}\n`);
});

test('a seed takes the same course every time, traced or not', async () => {
  for (const seed of [1, 2, 3]) {
    const traces = [[], []];
    for (const trace of traces) await simulate(seed, (line) => trace.push(line));
    expect(traces[0].length).toBeGreaterThan(100);
    expect(traces[1]).toEqual(traces[0]);
    expect((await simulate(seed)).tally).toEqual((await simulate(seed, () => {})).tally);
  }
});
