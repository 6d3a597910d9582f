// Deploys the example with `cdk deploy` to moto on loopback, and uses it by its stack's name.
// Needs a build, and moto_server on PATH or in MOTO_SERVER. It reads no AWS profile and contacts no account.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  CreateStreamCommand,
  DeleteStreamCommand,
  GetRecordsCommand,
  GetShardIteratorCommand,
} from '@aws-sdk/client-kinesis';
import { kinesisClient } from '../dist/lib/aws/clients.js';
import { createFireHandler, createIngestHandler } from '../dist/lib/aws/handlers.js';
import { findDeployment } from '../dist/lib/aws/stack-lookup.js';
import { packagePath, packageRoot } from '../dist/lib/core/package-root.js';
import { goOffline } from './offline.mjs';

const STACK = 'TidemarkShop';
const SHARD = 'shardId-000000000000';
const example = (name) => packagePath('examples', 'shop', name);
const linesOf = (text) => text.trim().split('\n');

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

function aimAt(endpoint, scratch) {
  goOffline();
  for (const name of Object.keys(process.env)) {
    if (/^(https?|all)_proxy$/i.test(name)) delete process.env[name];
  }
  Object.assign(process.env, {
    AWS_ENDPOINT_URL: endpoint,
    AWS_ENDPOINT_URL_S3: endpoint,
    CDK_DISABLE_VERSION_CHECK: 'true',
    CDK_S3_FORCE_PATH_STYLE: 'true',
    CDK_HOME: scratch,
  });
}

async function answering(endpoint, moto) {
  await once(moto, 'spawn').catch(() => {
    throw new Error('Could not start moto_server. Install moto, and put it on PATH or name it in MOTO_SERVER.');
  });
  for (const deadline = Date.now() + 120_000; !(await fetch(`${endpoint}/moto-api/`).catch(() => false)); ) {
    assert(moto.exitCode === null && Date.now() < deadline, 'moto_server did not start listening');
    await sleep(200);
  }
}

function run(script, ...args) {
  const options = { cwd: packageRoot(), encoding: 'utf8', stdio: ['ignore', 'pipe', 'inherit'], timeout: 600_000 };
  return execFileSync(process.execPath, [script, ...args], options);
}

/** moto wants Docker for each record put into a mapped stream, and drops a mapping only with its stream. */
async function unmap(StreamName) {
  const kinesis = kinesisClient();
  await kinesis.send(new DeleteStreamCommand({ StreamName }));
  await kinesis.send(new CreateStreamCommand({ StreamName, ShardCount: 1 }));
}

/** moto runs functions only in Docker, so their handlers run here instead, on moto's stream and tables. */
async function standInForLambda({ plan, ...resources }) {
  const [kinesis, StreamName] = [kinesisClient(), resources.streams.orders];
  const start = new GetShardIteratorCommand({ StreamName, ShardId: SHARD, ShardIteratorType: 'TRIM_HORIZON' });
  const { ShardIterator } = await kinesis.send(start);
  const { Records } = await kinesis.send(new GetRecordsCommand({ ShardIterator }));
  const records = Records.map(({ SequenceNumber, ApproximateArrivalTimestamp, Data }) => ({
    eventID: `${SHARD}:${SequenceNumber}`,
    eventSourceARN: `arn:aws:kinesis:us-east-1:123456789012:stream/${StreamName}`,
    kinesis: {
      sequenceNumber: SequenceNumber,
      approximateArrivalTimestamp: ApproximateArrivalTimestamp / 1000,
      data: Buffer.from(Data).toString('base64'),
    },
  }));
  let minutes = 0;
  const runtime = { now: () => Date.now() + minutes * 60_000 };
  const options = { resources, runtime, nudge: async () => {}, log: () => {} };
  const context = { getRemainingTimeInMillis: () => 120_000 };
  await createIngestHandler({ ...options, plan })({ Records: records }, context);
  const fire = createFireHandler({ ...options, program: { plan, processes: {} } });
  for (; minutes < 3; minutes++) await fire({}, context);
}

async function check(scratch) {
  const cdk = (...args) =>
    run(packagePath('node_modules', 'aws-cdk', 'bin', 'cdk'), ...args, '--no-notices', '-o', join(scratch, 'cdk.out'));
  const tidemark = (...args) => run(packagePath('dist', 'cli', 'tidemark.js'), ...args, '--stack', STACK);
  cdk('bootstrap', 'aws://123456789012/us-east-1');
  // moto loses the outputs of a stack that is made through a change set.
  cdk('deploy', '--method', 'direct', '--require-approval', 'never');

  const deployment = await findDeployment(STACK);
  await unmap(deployment.streams.orders);
  assert.equal(tidemark('query', 'sales'), '');
  tidemark('send', example('events.jsonl'));
  await standInForLambda(deployment);
  const rowsOf = (text) => new Set(linesOf(text).map((line) => JSON.parse(line)));
  const expected = rowsOf(readFileSync(example('expected.sales.jsonl'), 'utf8'));
  assert.deepEqual(rowsOf(tidemark('query', 'sales')), expected);
  const { events } = JSON.parse(tidemark('status', '--json'));
  assert.equal(events, linesOf(readFileSync(example('events.jsonl'), 'utf8')).length);
  console.log(`Deployed ${STACK} to moto. send, query and status found it: ${events} events, ${expected.size} rows.`);
}

const scratch = mkdtempSync(join(tmpdir(), 'tidemark-moto-'));
const port = await freePort();
// moto finds the bucket in a template's URL only under this name.
const endpoint = `http://localhost:${port}`;
aimAt(endpoint, scratch);
const moto = spawn(process.env.MOTO_SERVER ?? 'moto_server', ['-H', '127.0.0.1', '-p', `${port}`], { stdio: 'ignore' });
try {
  await answering(endpoint, moto);
  await check(scratch);
} finally {
  moto.kill();
  rmSync(scratch, { recursive: true, force: true });
}
