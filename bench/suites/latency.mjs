import { setTimeout as sleep } from 'node:timers/promises';
import { PutRecordsCommand } from '@aws-sdk/client-kinesis';
import { programOf } from '../../dist/lib/flow/program.js';
import { startDev } from '../../dist/lib/local/dev/index.js';
import { judged, median, quantile } from '../support/measure.mjs';
import { checkRows, ExpectedTotals } from '../support/rows.mjs';
import { clientsOf, hashKeyOf } from '../support/services.mjs';
import { BASE } from '../workloads/base.mjs';
import { START } from '../workloads/events.mjs';

const SHARDS = 4;
const WINDOW_MS = 10_000;
const GIVE_UP_MS = 60_000;

/** From sending the events that close a window until a query returns all its rows. */
export async function* latency({ scaled }) {
  const dev = await startDev(programOf({ name: 'bench', nodes: BASE.tumbling.nodes }), { shards: SHARDS });
  const { kinesis } = clientsOf(dev.ready);
  const eventsOf = (window) =>
    Array.from({ length: SHARDS }, (_, auction) => ({ ts: START + window * WINDOW_MS + 6000, auction, price: window }));
  const send = (window) => {
    const Records = eventsOf(window).map((event, shard) => ({
      Data: Buffer.from(JSON.stringify(event)),
      PartitionKey: 'k',
      ExplicitHashKey: hashKeyOf(shard, SHARDS),
    }));
    return kinesis.send(new PutRecordsCommand({ StreamName: dev.ready.streams.events, Records }));
  };
  try {
    const times = [];
    await send(0);
    for (let window = 0; window < scaled(300); window++) {
      // Uneven pauses, so that sending does not fall in step with the schedule.
      await sleep((window * 37) % 100);
      const start = performance.now();
      await send(window + 1);
      let results = [];
      while (results.length < SHARDS && performance.now() < start + GIVE_UP_MS) {
        await sleep(2);
        ({ results } = await dev.client.page({ from: START + window * WINDOW_MS }));
      }
      times.push(performance.now() - start);
      const expected = eventsOf(window).reduce((totals, event) => totals.add(event), new ExpectedTotals(WINDOW_MS));
      checkRows(
        results.map(({ row }) => row),
        expected.rows(),
      );
    }
    const p99 = judged(quantile(times, 0.99), 'ms', { atMost: 1000 });
    yield `p99 ${p99}; median ${median(times).toFixed(0)} ms over ${times.length} windows`;
  } finally {
    await dev.stop();
  }
}
