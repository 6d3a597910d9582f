// `npm start`: the shop example on embedded Kinesis and DynamoDB, with the functions that would be deployed.
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { RowWriter } from '../dist/lib/cli/output/row-writer.js';
import { packagePath } from '../dist/lib/core/package-root.js';
import { loadFlow } from '../dist/lib/flow/load.js';
import { sourcesOf } from '../dist/lib/flow/plan.js';
import { startDev } from '../dist/lib/local/dev/index.js';
import { goOffline } from './offline.mjs';

const SHARDS = 3;
const EVENTS_PER_SEND = 15;
const IDLE_SECONDS = 2;
const GIVE_UP_MS = 60_000;

const clock = (time) => new Date(time).toISOString().slice(11, 16);

const program = await loadFlow(packagePath('examples', 'shop', 'flow.yaml'));
sourcesOf(program.plan)[0].idle.afterMs = IDLE_SECONDS * 1000;
const lines = readFileSync(packagePath('examples', 'shop', 'events.jsonl'), 'utf8')
  .trim()
  .split('\n');
const orders = lines.map((line) => JSON.parse(line));
const timeOf = (order) => Date.parse(order.ts);

goOffline();
const dev = await startDev(program, { shards: SHARDS, onProblem: console.error });
let shownUpTo = 0;

/** Prints the windows that the results table has gained. */
async function showWindows(firedBy, why) {
  const { results } = await dev.client.page({ output: 'bestSellers', from: shownUpTo });
  const fresh = results.filter((result) => result.firedBy === firedBy);
  for (const end of new Set(fresh.map(({ window }) => window.end))) {
    const own = fresh.filter(({ window }) => window.end === end);
    console.log(`\nBest sellers from ${clock(own[0].window.start)} to ${clock(end)}, ${why}:`);
    const table = await RowWriter.open('table');
    await table.write(own.map(({ row: { topN, product, total, orders } }) => ({ topN, product, total, orders })));
    await table.flush();
    console.log();
    shownUpTo = end;
  }
}

async function send(batch) {
  await dev.client.send(batch, { key: 'order' });
  await dev.settled();
  const times = batch.map(timeOf);
  const overtaken = times.filter((time, i) => time < Math.max(...times.slice(0, i))).length;
  const { watermark } = await dev.client.status();
  const span = `from ${clock(Math.min(...times))} to ${clock(Math.max(...times))}`;
  console.log(
    `Sent ${batch.length} orders ${span}, ${overtaken} out of order. Watermark: ${watermark ? clock(watermark) : 'none yet'}.`,
  );
}

try {
  console.log(`Running examples/shop/flow.yaml on embedded Kinesis (${SHARDS} shards) and DynamoDB.\n`);
  for (let from = 0; from < orders.length; from += EVENTS_PER_SEND) {
    await send(orders.slice(from, from + EVENTS_PER_SEND));
    await showWindows('watermark', 'closed by the watermark');
  }
  console.log(`No more orders come. Waiting for idleness: ${IDLE_SECONDS} s here, 30 s by default.`);
  const deadline = Date.now() + GIVE_UP_MS;
  while (!(await dev.client.page({ output: 'bestSellers', from: timeOf(orders.at(-1)) })).results.length) {
    if (Date.now() > deadline) throw new Error('The last window was not written.');
    await sleep(100);
  }
  await dev.settled();
  await showWindows('idle', 'written as it stands and still open');
  const { events, late, rejected } = await dev.client.status();
  console.log(`${events} orders counted, ${late} late, ${rejected} rejected.`);
  console.log('Next: npx tidemark console examples/shop/flow.yaml --sample examples/shop/events.jsonl');
} finally {
  await dev.stop();
}
