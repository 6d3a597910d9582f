// Deploys the example with `cdk deploy` to moto on loopback, and uses it by its stack's name.
// Needs a build, and moto_server on PATH or in MOTO_SERVER. It reads no AWS profile and contacts no account.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { devNull, tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { GetRecordsCommand, GetShardIteratorCommand } from '@aws-sdk/client-kinesis';
import { kinesisClient } from '../dist/lib/aws/clients.js';
import { createFireHandler, createIngestHandler } from '../dist/lib/aws/handlers.js';
import { findDeployment } from '../dist/lib/aws/stack-lookup.js';
import { packagePath, packageRoot } from '../dist/lib/core/package-root.js';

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
  for (const name of Object.keys(process.env)) {
    if (/^(AWS_|CDK_|DOCKER_|(https?|all)_proxy$)/i.test(name)) delete process.env[name];
  }
  Object.assign(process.env, {
    AWS_ENDPOINT_URL: endpoint,
    AWS_ENDPOINT_URL_S3: endpoint,
    AWS_ACCESS_KEY_ID: 'test',
    AWS_SECRET_ACCESS_KEY: 'test',
    AWS_REGION: 'us-east-1',
    AWS_CONFIG_FILE: devNull,
    AWS_SHARED_CREDENTIALS_FILE: devNull,
    AWS_EC2_METADATA_DISABLED: 'true',
    AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: 'true',
    CDK_DISABLE_CLI_TELEMETRY: 'true',
    CDK_DISABLE_VERSION_CHECK: 'true',
    CDK_S3_FORCE_PATH_STYLE: 'true',
    CDK_HOME: scratch,
    // moto would start a container for each record. This keeps it from finding a Docker daemon.
    DOCKER_HOST: endpoint.replace('http', 'tcp'),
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

/** moto runs functions only in Docker, so their handlers run here instead, on moto's stream and tables. */
async function standInForLambda() {
  const { plan, ...resources } = await findDeployment(STACK);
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
  cdk('deploy', '--require-approval', 'never');

  assert.equal(tidemark('query', 'sales'), '');
  tidemark('send', example('events.jsonl'));
  await standInForLambda();
  const rowsOf = (text) => new Set(linesOf(text).map((line) => JSON.parse(line)));
  const expected = rowsOf(readFileSync(example('expected.sales.jsonl'), 'utf8'));
  assert.deepEqual(rowsOf(tidemark('query', 'sales')), expected);
  const { events } = JSON.parse(tidemark('status', '--json'));
  assert.equal(events, linesOf(readFileSync(example('events.jsonl'), 'utf8')).length);
  console.log(`Deployed ${STACK} to moto. send, query and status found it: ${events} events, ${expected.size} rows.`);
}

const scratch = mkdtempSync(join(tmpdir(), 'tidemark-moto-'));
const port = await freePort();
const endpoint = `http://127.0.0.1:${port}`;
aimAt(endpoint, scratch);
const moto = spawn(process.env.MOTO_SERVER ?? 'moto_server', ['-H', '127.0.0.1', '-p', `${port}`], { stdio: 'ignore' });
try {
  await answering(endpoint, moto);
  await check(scratch);
} finally {
  moto.kill();
  rmSync(scratch, { recursive: true, force: true });
}
