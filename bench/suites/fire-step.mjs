import { count, inOwnProcess, judged, median } from '../support/measure.mjs';
import { MemoryFlow } from '../support/memory-flow.mjs';

const BATCH = 100_000;
const STEPS = 200;

export async function stepTimes(keys, changed) {
  const flow = await new MemoryFlow({ shards: 1, windowMs: 3_600_000 }).start();
  const [shard] = flow.shards;
  for (let from = 0; from < keys; from += BATCH) {
    await flow.send(shard, Math.min(BATCH, keys - from), (i) => from + i);
    await flow.step();
  }
  const times = [];
  for (let step = 0; step < STEPS; step++) {
    flow.ports.now += 1000;
    await flow.send(shard, changed, (i) => ((step * changed + i) * 7919) % keys);
    times.push(await flow.step());
  }
  await flow.finish();
  return { median: median(times), mean: times.reduce((a, b) => a + b) / STEPS };
}

export function* fireStep({ scaled }) {
  const [changed, few, many] = [1000, 10_000, 1_000_000].map(scaled);
  const [small, large] = [few, many].map((keys) => inOwnProcess(import.meta.url, 'stepTimes', [keys, changed]));
  for (const kind of ['median', 'mean']) {
    const times = `${large[kind].toFixed(2)} ms among ${count(many)}, ${small[kind].toFixed(2)} ms among ${count(few)}`;
    yield `${kind} ${judged(large[kind] / small[kind], 'times', { atMost: 2 })}; ${count(changed)} changed keys take ${times}`;
  }
}
