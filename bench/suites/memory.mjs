import { openSync, readSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { FUNCTION_DEFAULTS } from '../../dist/lib/aws/defaults.js';
import { MemoryState } from '../../dist/lib/local/memory/state.js';
import { scratch } from '../support/files.mjs';
import { count, inOwnProcess, judged, peakMb } from '../support/measure.mjs';
import { MemoryFlow } from '../support/memory-flow.mjs';

const BATCH = 50_000;
/** Peak memory differs by about this factor between equal runs, with the timing of garbage collection. */
const NOISE = 1.1;

/** A state table whose bodies are in a file, so that they do not count as the function's memory. */
function stateOnDisk() {
  const file = openSync(join(scratch, 'state'), 'w+');
  const table = new MemoryState();
  let size = 0;
  const spill = (item) => {
    const place = [size, writeSync(file, item.body)];
    size += item.body.length;
    return { ...item, body: Buffer.from(JSON.stringify(place)) };
  };
  const load = (item) => {
    if (!item) return undefined;
    const [position, length] = JSON.parse(item.body);
    const body = Buffer.alloc(length);
    readSync(file, body, 0, length, position);
    return { ...item, body };
  };
  return {
    put: (item) => table.put(spill(item)),
    putIfAbsent: (item) => table.putIfAbsent(spill(item)),
    get: (...key) => table.get(...key).then(load),
    newest: (partition) => table.newest(partition).then(load),
    after: (...range) => table.after(...range).then(({ items, more }) => ({ items: items.map(load), more })),
  };
}

/** Ingest and fire in one process, snapshots and the closing of the window included. */
export async function peak(keys, events) {
  const flow = await new MemoryFlow({ shards: 1, windowMs: 3_600_000, state: stateOnDisk() }).start();
  let fireMs = 0;
  for (let from = 0; from < events; from += BATCH) {
    flow.ports.now += 1000;
    await flow.send(flow.shards[0], Math.min(BATCH, events - from), (i) => (from + i) % keys);
    fireMs += await flow.step();
  }
  fireMs += await flow.finish();
  return { ms: flow.ingestMs + fireMs, mb: peakMb() };
}

/** Each key's session is written while the stream is idle, and again when it closes. */
export async function idlePeak(keys) {
  const flow = await new MemoryFlow({ shards: 1, windowMs: 86_400_000, sessions: true, state: stateOnDisk() }).start();
  for (let from = 0; from < keys; from += 100) {
    flow.ports.now++;
    await flow.send(flow.shards[0], Math.min(100, keys - from), (i) => from + i);
    if (from % BATCH === 0) await flow.step();
  }
  for (const wait of [0, 60_000]) {
    flow.ports.now += wait;
    await flow.step();
  }
  if (flow.idleRows !== keys) throw new Error(`WRONG: ${flow.idleRows} idle rows for ${keys} sessions`);
  await flow.finish();
  return peakMb();
}

export function* memory({ scaled }) {
  const { memoryMb } = FUNCTION_DEFAULTS.fire;
  const keys = scaled(1_000_000);
  const heap = [`--max-old-space-size=${Math.floor(memoryMb * 0.9)}`];
  const [once, tenfold] = [2, 20].map((each) => inOwnProcess(import.meta.url, 'peak', [keys, each * keys], heap));
  yield `${count(keys)} live keys peak at ${judged(Math.max(once.mb, tenfold.mb), 'MB', { atMost: memoryMb })}`;
  const idleMb = inOwnProcess(import.meta.url, 'idlePeak', [keys], heap);
  yield `as many sessions, with an idle write, at ${judged(idleMb, 'MB', { atMost: memoryMb })}`;
  yield `ten times the events take ${judged(tenfold.ms / once.ms, 'times the time', { atMost: 10 })}`;
  yield `and ${judged(tenfold.mb / once.mb, 'times the memory', { atMost: NOISE })}`;
}
