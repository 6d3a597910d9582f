import type { ProcessDefinition } from '../../lib/core/process.ts';
import type { Row, Value } from '../../lib/core/values.ts';

// A flow as users write it. The model reads this, never the plan, so that it checks the compiler too.

export interface WindowDefinition {
  type: 'tumbling' | 'rolling' | 'cumulative' | 'session';
  size?: string;
  every?: string;
  gap?: string;
  offset?: string;
  timeZone?: string;
  allowedLateness?: string;
  early?: string;
}

export interface NodeDefinition {
  type: 'source' | 'filter' | 'transform' | 'dedupe' | 'aggregate' | 'topN' | 'join' | 'sort' | 'process';
  from?: string | string[];
  output?: boolean;
  rename?: Record<string, string>;
  remove?: string[];
  time?: 'ingestion' | 'processing' | { field: string; outOfOrderness?: string; watermark?: string };
  idle?: { after?: string; advance?: boolean };
  fields?: Record<string, string>;
  where?: string;
  set?: Record<string, string>;
  by?: string[];
  within?: string;
  window?: WindowDefinition;
  groupBy?: string[];
  aggregates?: Record<string, Record<string, string | number>>;
  n?: number;
  orderBy?: { asc?: string; desc?: string }[];
  on?: Record<string, string>;
  kind?: 'inner' | 'left';
  module?: string;
}

/** Every node comes after the nodes that it reads. */
export type Nodes = Record<string, NodeDefinition>;

const UNITS = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 };

export function millis(duration = '0ms'): number {
  const [, amount, unit] = /^(-?\d+)(\w+)$/.exec(duration) as string[];
  return Number(amount) * UNITS[unit as keyof typeof UNITS];
}

/** The expressions that test flows use, each with its meaning. */
export const EXPRESSIONS: Record<string, (row: Row) => Value> = {
  'side == "a"': ({ side }) => side === 'a',
  'side == "b"': ({ side }) => side === 'b',
  'id % 3 != 0': ({ id }) => Number(id) % 3 !== 0,
  'v > 0': ({ v }) => Number(v ?? 0) > 0,
  'v * 2 + 1': ({ v }) => (v === null || v === undefined ? null : Number(v) * 2 + 1),
  'n > 1': ({ n }) => Number(n) > 1,
  'n % 2': ({ n }) => Number(n) % 2,
};

/** Numbers a key's events, and reports when the key has been silent for `gap`. */
function numbering(gap: number): ProcessDefinition<Row, { seen: number; last: Value }, Row> {
  return {
    onEvent(event, context) {
      const { seen = 0, last = null } = context.state ?? {};
      context.state = { seen: seen + 1, last: event.id };
      context.emit({ id: event.id, k: event.k ?? null, n: seen + 1, previous: last });
      context.setTimer(context.time + gap, 'silence');
    },
    onTimer(context) {
      context.emit({ id: null, k: null, n: context.state?.seen ?? 0, previous: context.state?.last ?? null });
      context.state = undefined;
    },
  };
}

/** An "a" event starts a deadline of its own, and a "b" event cancels the oldest. */
function deadlines(gap: number): ProcessDefinition<Row, number[], Row> {
  return {
    onEvent(event, context) {
      context.state ??= [];
      if (event.side === 'a') {
        context.state.push(event.id as number);
        context.setTimer(context.time + gap, `${event.id}`);
      } else if (context.state.length) context.clearTimer(`${context.state.shift()}`);
      context.emit({ id: event.id, k: event.k ?? null, n: context.state.length, previous: null });
      if (!context.state.length) context.state = undefined;
    },
    onTimer(context, name) {
      const left = (context.state ?? []).filter((id) => `${id}` !== name);
      context.state = left.length ? left : undefined;
      context.emit({ id: null, k: null, n: 0, previous: Number(name) });
    },
  };
}

/** A test flow's module is named after its code and its gap, as in `./numbering-5ms.ts`. */
export function processOf(module: string): ProcessDefinition {
  const [, code, gap] = /(\w+)-(\w+)\.ts$/.exec(module) as string[];
  return (code === 'numbering' ? numbering : deadlines)(millis(gap)) as ProcessDefinition;
}
