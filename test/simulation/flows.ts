import type { NodeDefinition, Nodes, WindowDefinition } from '../model/definition.ts';
import type { Random } from '../model/random.ts';

// Event number i carries `bit`, which is 2^i. A sum of `bit` thus names exactly the events that a row has counted.
// Where an event can miss only some of a node's windows, an output of this kind shows which.

const TALLY = { n: { count: '*' }, bits: { sum: 'bit' } };
const RICH = {
  ...TALLY,
  opening: { first: 'id' },
  closing: { last: 'id' },
  most: { max: 'v' },
  kinds: { countDistinct: 'v' },
};

const tumbling = (size: string): WindowDefinition => ({ type: 'tumbling', size });

function tally(
  from: string,
  window?: WindowDefinition,
  aggregates: NodeDefinition['aggregates'] = TALLY,
): NodeDefinition {
  return { type: 'aggregate', from, ...(window && { window }), groupBy: ['k'], aggregates, output: true };
}

function rollUp(from: string, window?: WindowDefinition): NodeDefinition {
  return { type: 'aggregate', from, ...(window && { window }), aggregates: { rows: { count: '*' }, n: { sum: 'n' } } };
}

function top(from: string, by: string, window?: WindowDefinition): NodeDefinition {
  return { type: 'topN', from, ...(window && { window }), n: 2, orderBy: [{ desc: by }] };
}

interface Parts {
  source: NodeDefinition;
  aligned: WindowDefinition;
  single: WindowDefinition;
  session: WindowDefinition;
  random: Random;
}

const TEMPLATES: ((parts: Parts) => Nodes)[] = [
  ({ aligned }) => ({ counts: tally('events', aligned, RICH) }),
  ({ session }) => ({ visits: tally('events', session, RICH) }),
  ({ aligned }) => ({
    some: { type: 'filter', from: 'events', where: 'id % 3 != 0', output: true },
    scaled: { type: 'transform', from: 'some', set: { v: 'v * 2 + 1' } },
    counts: tally('scaled', aligned, RICH),
  }),
  ({ aligned }) => ({
    counts: tally('events', aligned),
    best: top('counts', 'n'),
    totals: rollUp('counts', tumbling('10s')),
  }),
  ({ session }) => ({
    visits: tally('events', session),
    totals: rollUp('visits', tumbling('5s')),
    together: rollUp('visits'),
  }),
  ({ single }) => ({
    counts: tally('events', single),
    busy: { type: 'filter', from: 'counts', where: 'n > 1' },
    spells: rollUp('busy', { type: 'session', gap: '4s' }),
  }),
  ({ aligned }) => ({ best: top('events', 'v', aligned), bestWitness: tally('events', aligned) }),
  ({ aligned, session }) => ({ counts: tally('events', aligned), visits: tally('events', session) }),
  ({ aligned }) => ({
    once: { type: 'dedupe', from: 'events', by: ['id'], within: '2s' },
    counts: tally('once', aligned),
  }),
  ({ single, session, random }) => ({
    a: { type: 'filter', from: 'events', where: 'side == "a"' },
    b: { type: 'filter', from: 'events', where: 'side == "b"' },
    pairs: { type: 'join', from: ['a', 'b'], on: { k: 'k' }, kind: 'left', window: random.pick([single, session]) },
  }),
  ({ source, single }) => ({
    others: source,
    pairs: { type: 'join', from: ['events', 'others'], on: { k: 'k' }, kind: 'left', window: single },
  }),
  ({ single }) => ({ sorted: { type: 'sort', from: 'events', output: true }, counts: tally('sorted', single) }),
  ({ random }) => ({
    code: {
      type: 'process',
      from: 'events',
      groupBy: ['k'],
      module: `./${random.pick(['numbering', 'deadlines'])}-3s.ts`,
      output: true,
    },
    totals: rollUp('code', tumbling('5s')),
  }),
];

export function randomFlow(random: Random): Nodes {
  const extras = {
    ...(random.chance(0.35) && { allowedLateness: '4s' }),
    ...(random.chance(0.2) && { early: '2s' }),
  };
  const aligned = random.pick<WindowDefinition>([
    tumbling('4s'),
    { type: 'rolling', size: '5s', every: '2s' },
    { type: 'cumulative', size: '6s', every: '2s' },
  ]);
  const time = random.pick<NodeDefinition['time']>([
    ...['0s', '1s', '1s', '3s', '3s'].map((outOfOrderness) => ({ field: 'ts', outOfOrderness })),
    { field: 'ts', watermark: 'mark' },
    'ingestion',
  ]);
  const source: NodeDefinition = {
    type: 'source',
    time,
    idle: { after: random.pick(['2s', '8s']), advance: random.chance(0.25) },
  };
  const parts = {
    source,
    random,
    aligned: { ...aligned, ...extras },
    single: { ...tumbling('4s'), ...extras },
    session: { type: 'session' as const, gap: '2s', ...extras },
  };
  return { events: source, ...random.pick(TEMPLATES)(parts) };
}
