import { expect, test } from 'vitest';
import { programOf } from '../../lib/flow/program.ts';
import { Harness, inputOf } from '../model/harness.ts';

const KEYS = 5000;
const keyed = (window, settings) => ({ from: 'events', window, groupBy: ['k'], ...settings });
const counted = { type: 'aggregate', aggregates: { n: { count: '*' } } };
const rolling = { type: 'rolling', size: '20s', every: '10s' };
const NODES = {
  rolling: keyed(rolling, counted),
  session: keyed({ type: 'session', gap: '3s' }, counted),
  topN: keyed(rolling, { type: 'topN', n: 2, orderBy: [{ desc: 'ts' }] }),
  join: { type: 'join', from: ['events', 'first'], window: rolling, on: { k: 'k' } },
  dedupe: { type: 'dedupe', from: 'events', by: ['k'], within: '1m' },
  sort: { type: 'sort', from: 'events' },
  process: { type: 'process', from: 'events', groupBy: ['k'], module: './count.ts' },
};
const count = {
  onEvent(_, context) {
    context.state ??= { n: 0 };
    context.state.n++;
    context.setTimer(context.time + 8000);
  },
  onTimer: (context) => context.emit({ ...context.key, ...context.state }),
};

function rowsOf(node, between) {
  const events = { type: 'source', time: { field: 'ts', outOfOrderness: '1m' }, idle: { advance: false } };
  const first = node.type === 'join' && { first: { type: 'filter', from: 'events', where: 'ts < 5000' } };
  const processes = node.type === 'process' ? { node: count } : {};
  const harness = new Harness(programOf({ name: 'large', nodes: { events, ...first, node } }, processes));
  for (const round of [0, 1, 2]) {
    const lines = Array.from({ length: KEYS }, (_, k) => {
      const line = JSON.stringify({ k: `key ${k}`, ts: round * KEYS + k });
      return { line, arrival: 0, lane: 'a', number: round * KEYS + k };
    });
    harness.take(harness.engine.feed('events', inputOf(lines)));
    harness.take(harness.engine.advance(round * KEYS - 10));
    between(harness);
  }
  harness.take(harness.engine.advance(Infinity));
  return harness.rows('node').map((row) => JSON.stringify(row));
}

test.each(Object.entries(NODES))('a %s of many pages gives the same rows after restarts and previews', (_, node) => {
  const undisturbed = rowsOf(node, () => {});
  expect(undisturbed.length).toBeGreaterThanOrEqual(KEYS);
  const disturbed = rowsOf(node, (harness) => {
    harness.restart();
    const { size } = harness.engine.largestNode;
    harness.copy().take(harness.engine.preview(['node'], 60_000, 60_000).emissions);
    expect(harness.engine.largestNode.size).toBe(size);
  });
  expect(disturbed.join('\n') === undisturbed.join('\n')).toBe(true);
});
