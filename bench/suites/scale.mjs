// How much one fire function can take from 200 shards. Only its processor time counts: the ports answer at once.
import { count, inOwnProcess } from '../support/measure.mjs';
import { MemoryFlow } from '../support/memory-flow.mjs';

const SHARDS = 200;
const BATCH_MS = 3000;
const ROUNDS = 4;
const EVENTS_PER_BATCH = [200, 800, 3200, 9600];

const PROBES = {
  'events on 100 keys': { windowMs: 60_000, auctionOf: (i) => i % 100 },
  'events that travel whole (dedupe)': { windowMs: 60_000, dedupe: true, auctionOf: (i) => i % 100 },
  'changed keys': { windowMs: 60_000, auctionOf: (i, shard) => i * SHARDS + shard },
  rows: { windowMs: BATCH_MS, auctionOf: (i, shard) => i * SHARDS + shard },
};

/** The share of the time for which fire is busy. */
export async function load(name, events) {
  const { auctionOf, ...settings } = PROBES[name];
  const flow = await new MemoryFlow({ shards: SHARDS, ...settings }).start();
  const times = [];
  for (let round = 0; round <= ROUNDS; round++) {
    flow.ports.now += BATCH_MS;
    for (const [index, shard] of flow.shards.entries()) await flow.send(shard, events, (i) => auctionOf(i, index));
    times.push(await flow.step());
  }
  await flow.finish();
  return times.slice(1).reduce((a, b) => a + b) / (ROUNDS * BATCH_MS);
}

export function* scale({ scaled }) {
  for (const name of Object.keys(PROBES)) {
    for (const events of EVENTS_PER_BATCH.map(scaled)) {
      const busy = inOwnProcess(import.meta.url, 'load', [name, events]);
      const perSecond = (events * SHARDS * 1000) / BATCH_MS;
      const ceiling = `${busy > 1 ? 'it falls behind, and manages' : 'pro rata, the ceiling is'} ${count(perSecond / busy)}`;
      yield `${name}: ${count(perSecond)} a second keep fire ${(busy * 100).toFixed(1)}% busy; ${ceiling}`;
      if (busy > 1) break;
    }
  }
}
