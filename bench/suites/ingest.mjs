import { subscribe } from 'node:diagnostics_channel';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { BATCH_SIZE } from '../../dist/lib/aws/defaults.js';
import { DynamoStateStore } from '../../dist/lib/aws/state-store.js';
import { lambdaRecord } from '../../dist/lib/local/estimate/traffic.js';
import { MemoryPorts } from '../../dist/lib/local/memory/ports.js';
import { Fire } from '../../dist/lib/protocol/fire.js';
import { bundle, environment, program } from '../support/bundles.mjs';
import { flowFile, generate, inputFile } from '../support/files.mjs';
import { bestProcess, elapsedMs, inOwnProcess, judged, onOneCore, rate, TIDEMARK } from '../support/measure.mjs';
import { checkRows, ExpectedTotals, readRows } from '../support/rows.mjs';
import { bareServices, RESOURCES } from '../support/services.mjs';
import { BASE } from '../workloads/base.mjs';

/** About what fits in Lambda's 6 MB. */
const PACKED = { linesPerRecord: 200, linesPerBatch: 25_000 };
const SINGLE = { linesPerRecord: 1, linesPerBatch: BATCH_SIZE };

const chunks = (items, size) =>
  Array.from({ length: Math.ceil(items.length / size) }, (_, i) => items.slice(i * size, (i + 1) * size));

/** Counts the time during which any HTTP request awaits its answer. The SDK's own work stays ours. */
function watchRequests() {
  const waiting = { ms: 0 };
  let open = 0;
  subscribe('http.client.request.start', () => {
    if (open++ === 0) waiting.ms -= performance.now();
  });
  subscribe('http.client.response.finish', () => {
    if (--open === 0) waiting.ms += performance.now();
  });
  return waiting;
}

function parseOnly({ Records }) {
  return Records.reduce(
    (last, { kinesis }) => JSON.parse(Buffer.from(kinesis.data, 'base64').toString()) ?? last,
    null,
  );
}

export async function handlerTimes(url, events, { linesPerRecord, linesPerBatch }) {
  const services = await bareServices();
  const lambda = createServer((_, response) => response.writeHead(202).end()).listen(0, '127.0.0.1');
  await once(lambda, 'listening');
  Object.assign(process.env, environment, {
    AWS_ENDPOINT_URL_DYNAMODB: services.endpoints.dynamodb,
    AWS_ENDPOINT_URL_LAMBDA: `http://127.0.0.1:${lambda.address().port}`,
  });
  const { handler } = await import(url);
  const ports = new MemoryPorts(Date.now());
  ports.state = new DynamoStateStore(services.dynamodb, RESOURCES.stateTable);
  const [shard] = ports.streams.create('events').openShards();
  const fire = new Fire(program, ports);
  const expected = new ExpectedTotals(10_000);
  const context = { awsRequestId: 'bench', getRemainingTimeInMillis: () => 120_000 };
  let sent = 0;
  const eventOf = (lines) => {
    expected.addLines(lines);
    const Records = chunks(lines, linesPerRecord).map((some) =>
      lambdaRecord('events', shard, sent++, Date.now(), some.join('\n')),
    );
    return JSON.parse(JSON.stringify({ Records }));
  };

  // Until fire has heard from a shard, it sends events whole.
  await handler(eventOf([...generate(BASE.tumbling.line, 1)][0]), context);
  await fire.run(ports.runtime());
  const waiting = watchRequests();
  const times = { own: 0, parseOnly: 0 };
  for (const lines of generate(BASE.tumbling.line, events)) {
    for (const batch of chunks(lines, linesPerBatch)) {
      const event = eventOf(batch);
      times.own += await elapsedMs(() => handler(event, context));
      if (linesPerRecord === 1) times.parseOnly += await elapsedMs(() => parseOnly(event));
    }
  }
  times.own -= waiting.ms;

  // The last windows are written once the stream has been quiet for a while.
  for (const minutes of [0, 1, 2]) {
    ports.now = Date.now() + minutes * 60_000;
    await fire.run(ports.runtime());
  }
  checkRows(
    ports.results.rows().map(({ row }) => row),
    expected.rows(),
  );
  lambda.close();
  await services.stop();
  return times;
}

export function* ingest({ events, scaled }) {
  const url = bundle('ingest');
  const input = inputFile(BASE.tumbling, events);
  const file = bestProcess(onOneCore([...TIDEMARK, 'run', flowFile('ingest', BASE.tumbling.nodes), input]), 3);
  const expected = new ExpectedTotals(10_000);
  for (const lines of generate(BASE.tumbling.line, events)) expected.addLines(lines);
  checkRows(readRows(file.output), expected.rows());

  const packed = inOwnProcess(import.meta.url, 'handlerTimes', [url, events, PACKED]);
  const share = judged(file.ms / packed.own, 'of the file rate', { atLeast: 0.7 });
  yield `packed records ${share}; ${rate(events, packed.own)} against ${rate(events, file.ms)}`;

  const singles = scaled(2_000_000);
  const single = inOwnProcess(import.meta.url, 'handlerTimes', [url, singles, SINGLE]);
  const ratio = judged(single.parseOnly / single.own, 'times base64 and JSON.parse', { atLeast: 1.5 });
  yield `one event a record ${ratio}; ${rate(singles, single.own)} against ${rate(singles, single.parseOnly)}`;
}
