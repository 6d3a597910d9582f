import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { BATCH_SIZE } from '../../dist/lib/aws/defaults.js';
import { DynamoStateStore } from '../../dist/lib/aws/state-store.js';
import { lambdaRecord } from '../../dist/lib/local/estimate/traffic.js';
import { MemoryPorts } from '../../dist/lib/local/memory/ports.js';
import { Fire } from '../../dist/lib/protocol/fire.js';
import { bundle, environment, program } from '../support/bundles.mjs';
import { flowFile, generate, inputFile, scratch } from '../support/files.mjs';
import { bestProcess, judged, onOneCore, rate, TIDEMARK } from '../support/measure.mjs';
import { checkRows, ExpectedTotals, readRows } from '../support/rows.mjs';
import { bareServices, RESOURCES } from '../support/services.mjs';
import { BASE } from '../workloads/base.mjs';

/** About what fits in Lambda's 6 MB. */
const PACKED = { linesPerRecord: 200, linesPerBatch: 25_000 };
const SINGLE = { linesPerRecord: 1, linesPerBatch: BATCH_SIZE };

const chunks = (items, size) =>
  Array.from({ length: Math.ceil(items.length / size) }, (_, i) => items.slice(i * size, (i + 1) * size));

const INVOKER = fileURLToPath(new URL('../support/invoker.mjs', import.meta.url));

/** The handler runs in a process that, like Lambda's, holds little else, so that it collects only its own garbage. */
async function handlerTimes(url, events, { linesPerRecord, linesPerBatch }) {
  const services = await bareServices();
  const lambda = createServer((_, response) => response.writeHead(202).end()).listen(0, '127.0.0.1');
  await once(lambda, 'listening');
  const env = {
    ...process.env,
    ...environment,
    AWS_ENDPOINT_URL_DYNAMODB: services.endpoints.dynamodb,
    AWS_ENDPOINT_URL_LAMBDA: `http://127.0.0.1:${lambda.address().port}`,
  };
  const ports = new MemoryPorts(Date.now());
  ports.state = new DynamoStateStore(services.dynamodb, RESOURCES.stateTable);
  const [shard] = ports.streams.create('events').openShards();
  const fire = new Fire(program, ports);
  const expected = new ExpectedTotals(10_000);
  const folder = join(scratch, 'payloads');
  let sent = 0;
  const writePayloads = (count) => {
    rmSync(folder, { recursive: true, force: true });
    mkdirSync(folder);
    for (const lines of generate(BASE.tumbling.line, count)) {
      expected.addLines(lines);
      for (const batch of chunks(lines, linesPerBatch)) {
        const Records = chunks(batch, linesPerRecord).map((some) =>
          lambdaRecord('events', shard, sent++, Date.now(), some.join('\n')),
        );
        writeFileSync(join(folder, `${sent}`.padStart(12, '0')), JSON.stringify({ Records }));
      }
    }
  };
  const invoke = async (...handler) => {
    const [command, ...args] = onOneCore([process.execPath, INVOKER, folder, ...handler]);
    return JSON.parse((await promisify(execFile)(command, args, { env })).stdout.trim().split('\n').at(-1));
  };

  // Until fire has heard from a shard, it sends events whole.
  writePayloads(1);
  await invoke(url);
  await fire.run(ports.runtime());
  writePayloads(events);
  const times = { ...(await invoke(url)), parseOnly: linesPerRecord === 1 ? (await invoke()).own : undefined };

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

export async function* ingest({ events, scaled }) {
  const url = bundle('ingest');
  appendFileSync(new URL(url), 'export { DynamoDBClient, LambdaClient };');
  const input = inputFile(BASE.tumbling, events);
  const file = bestProcess(onOneCore([...TIDEMARK, 'run', flowFile('ingest', BASE.tumbling.nodes), input]), 3);
  const expected = new ExpectedTotals(10_000);
  for (const lines of generate(BASE.tumbling.line, events)) expected.addLines(lines);
  checkRows(readRows(file.output), expected.rows());

  const packed = await handlerTimes(url, events, PACKED);
  const share = judged(file.ms / packed.own, 'of the file rate', { atLeast: 0.7 });
  yield `packed records ${share}; ${rate(events, packed.own)} against ${rate(events, file.ms)}; ${(file.ms / packed.withSdk).toFixed(2)} with the SDK's work`;

  const singles = scaled(2_000_000);
  const single = await handlerTimes(url, singles, SINGLE);
  const ratio = judged(single.parseOnly / single.own, 'times base64 and JSON.parse', { atLeast: 1.5 });
  yield `one event a record ${ratio}; ${rate(singles, single.own)} against ${rate(singles, single.parseOnly)}; ${(single.parseOnly / single.withSdk).toFixed(2)} with the SDK's work`;
}
