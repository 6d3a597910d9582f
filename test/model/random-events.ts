import Big from 'big.js';
import { toJson } from '../../lib/core/json.ts';
import type { Row } from '../../lib/core/values.ts';
import type { Random } from './random.ts';
import type { RandomFlow } from './random-flow.ts';
import type { Scale } from './scales.ts';

export interface TestEvent {
  source: string;
  line: string;
  time: number;
  arrival: number;
  /** Undefined for an event that must be rejected. */
  row: Row | undefined;
}

const KEYS = ['a', 'b', '7', 7, '007', 1, 2.5, null, undefined, true, 'é"\n', '😀', '～', '', 9007199254740993n];
const NAMES = ['ant', 'Bee', 'bee', 'é', '😀', '～', null];

export function randomEvents(random: Random, scale: Scale, flow: RandomFlow, length: number): TestEvent[] {
  const sources = Object.keys(flow.nodes).filter((name) => flow.nodes[name].type === 'source');
  const keys = random.shuffled(KEYS).slice(0, random.int(1, 5));
  const disorder = random.pick([0, 3, 10, 25]);
  let now = scale.start(random);
  return Array.from({ length }, (_, id) => {
    now += scale.tick * random.pick([0, 0, 1, 1, 1, 2, 3, random.int(0, 15)]);
    const time = now + scale.tick * (random.chance(0.04) ? random.int(1, 20) : -random.int(0, random.int(0, disorder)));
    const source = random.pick(sources);
    const fields = {
      id,
      ts: time,
      k: id >= 50 && random.chance(0.7) ? `key${(id >> 3) + random.int(0, 2)}` : random.pick(keys),
      u: (id >> 4) + random.int(0, 4),
      side: random.pick(['a', 'b']),
      user: random.pick([{ tier: 'free' }, { tier: 'plus' }, {}]),
      name: random.pick(NAMES),
      v: random.pick([random.int(-2, 5), random.int(-40, 400) / 4, `${random.int(0, 12)}`, null, undefined]),
      d: random.chance(0.1) ? null : new Big(random.int(-50, 999)).div(100),
      big: random.pick([2n ** 53n + BigInt(random.int(0, 9)), 2 ** 53 - 1, -1]),
      w: source === sources[0] && flow.sumsW && random.chance(0.1) ? 'text' : 1,
    };
    const entries = Object.entries(fields).filter(([, value]) => value !== undefined);
    const row = Object.fromEntries(random.chance(0.2) ? random.shuffled(entries) : entries) as Row;
    const event = { source, line: toJson(row), time, arrival: now, row: fields.w === 1 ? row : undefined };
    if (random.chance(0.96)) return event;
    return {
      ...event,
      row: undefined,
      line: random.pick([event.line.slice(0, -1), `{"id":${id}}`, `{"id":${id},"ts":"soon"}`]),
    };
  });
}
