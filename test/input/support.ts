import { programOf } from '../../lib/flow/program.ts';
import { runFlow } from '../../lib/local/run.ts';

export const TIME = { field: 'ts', outOfOrderness: '0s' };
export const WORDS = { format: 'csv', fields: { ts: 'time', word: 'string', count: 'number' } };

/** Sums `count` by `word` in windows of ten seconds. */
export function wordFlow(source = {}, window = {}) {
  return {
    name: 'words',
    nodes: {
      events: { type: 'source', time: TIME, ...source },
      totals: {
        type: 'aggregate',
        from: 'events',
        window: { type: 'tumbling', size: '10s', ...window },
        groupBy: ['word'],
        aggregates: { total: { sum: 'count' } },
        remove: ['windowStart', 'windowEnd', 'windowTime'],
      },
    },
  };
}

/** Overwrites each chunk afterwards, as a file's reader does. */
export async function* chunked(content, size = Infinity) {
  const bytes = Buffer.from(content);
  for (let at = 0; at < bytes.length; at += size) {
    const chunk = Buffer.from(bytes.subarray(at, at + size));
    yield chunk;
    chunk.fill('"');
  }
}

/** Starts a run, whose findings grow as it goes. */
export function startRun(definition, inputs, mode?, clock?) {
  const seen = { rows: [], withdrawn: [], late: [], rejected: [], warnings: [], steps: 0 };
  const done = (async () => {
    for await (const event of runFlow(programOf(definition), inputs, mode, clock)) {
      if (event.type === 'kept') for (const kept of event.events) seen[kept.kind].push(kept);
      else if (event.type === 'warning') seen.warnings.push(event.message);
      else if (event.type === 'progress') seen.steps++;
      else seen[event.type].push(...event.items.map((item) => item.row));
    }
    return seen;
  })();
  return { seen, done };
}

export function runOn(definition, content, { size = Infinity, mode = 'complete', name = 'in' } = {}) {
  return startRun(definition, [{ source: 'events', name, stream: chunked(content, size) }], mode).done;
}

export const totals = (rows) => Object.fromEntries(rows.map(({ word, total }) => [word, total]));
