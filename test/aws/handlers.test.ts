import { json } from 'node:stream/consumers';
import { PutRecordCommand } from '@aws-sdk/client-kinesis';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { FireMonitor } from '../../lib/aws/fire-monitor.ts';
import { createFireHandler, createGuardHandler, createIngestHandler } from '../../lib/aws/handlers.ts';
import { DynamoResults } from '../../lib/aws/results.ts';
import { KEPT_TABLE, RESULTS_TABLE, STATE_TABLE } from '../../lib/aws/tables.ts';
import { Telemetry } from '../../lib/aws/telemetry.ts';
import { compileFlow } from '../../lib/flow/compile.ts';
import { Ingest } from '../../lib/protocol/ingest.ts';
import { embeddedServices, kinesisEvent, resultRow } from './embedded.ts';
import { flowDefinition } from './flows/definition.ts';
import { listening } from './sandbox.ts';

const embedded = embeddedServices();
const context = { awsRequestId: 'request', getRemainingTimeInMillis: () => 300_000 };
const arnOf = (stream) => `arn:aws:kinesis:us-east-1:123456789012:stream/${stream}`;

/** Sends one event through both handlers of a flow with the source `orders`. */
async function running(program, event) {
  const StreamName = await embedded.stream();
  const [stateTable, resultsTable, keptTable] = await Promise.all(
    [STATE_TABLE, RESULTS_TABLE, KEPT_TABLE].map(embedded.table),
  );
  const logs = [];
  const options = {
    resources: { streams: { orders: StreamName }, stateTable, resultsTable, keptTable, resultPartitions: 1 },
    dynamodb: embedded.dynamodb,
    kinesis: embedded.kinesis,
    settings: { lingerMs: 0 },
    stack: 'Shop',
    nudge: async () => {},
    log: (entry) => logs.push(entry),
  };
  const Data = Buffer.from(JSON.stringify(event));
  const put = await embedded.kinesis.send(new PutRecordCommand({ StreamName, PartitionKey: 'a', Data }));
  const ingest = createIngestHandler({ ...options, plan: program.plan });
  await ingest(kinesisEvent(arnOf(StreamName), put.ShardId, [[put.SequenceNumber, Data]]), context);
  const fire = createFireHandler({ ...options, program });
  return { logs, stateTable, resources: options.resources, fire: () => fire({}, context) };
}

describe('ingest', () => {
  function handler(streams, reportOf = () => ({})) {
    const run = vi.spyOn(Ingest.prototype, 'run').mockImplementation(async ({ source }) => reportOf(source));
    onTestFinished(() => run.mockRestore());
    const logs = [];
    const options = { resources: { streams }, dynamodb: embedded.dynamodb, log: (entry) => logs.push(entry) };
    const ingest = createIngestHandler({ ...options, plan: compileFlow(flowDefinition()) });
    return {
      logs,
      batches: () => run.mock.calls.map(([batch]) => batch),
      call: (event) => ingest(event, context),
    };
  }
  const event = kinesisEvent(arnOf('shared'), 'shardId-000000000006', [['7', 'x']], 1_545_084_650_987);

  test("a batch goes to each source on its stream, with Lambda's seconds as milliseconds, and logs nothing", async () => {
    const { call, batches, logs } = handler({ a: 'shared', b: 'shared-too', c: 'shared' });
    expect(await call(event)).toEqual({ batchItemFailures: [] });
    const batch = {
      shard: 'shardId-000000000006',
      records: [{ sequence: '7', arrival: 1_545_084_650_987, data: 'eA==' }],
    };
    expect(batches()).toEqual(['a', 'c'].map((source) => ({ source, ...batch })));
    expect(logs).toEqual([]);
  });

  test('what any source did not get to is delivered again', async () => {
    const { call } = handler({ a: 'shared', b: 'shared' }, (source) => (source === 'a' ? { resumeAt: '7' } : {}));
    expect(await call(event)).toEqual({ batchItemFailures: [{ itemIdentifier: '7' }] });
  });

  test('a batch from an unknown stream fails, so that it is not lost', async () => {
    await expect(handler({ a: 'other' }).call(event)).rejects.toThrow('No source of this flow reads');
  });
});

test('when user code throws, neither the log nor the error holds the event', async () => {
  const source = { type: 'source', time: { field: 'ts', outOfOrderness: '0s' }, idle: { after: '1ms', advance: true } };
  const nodes = { orders: source, alerts: { type: 'process', from: 'orders', module: './alerts.ts' } };
  const onEvent = () => {
    throw new Error('broken');
  };
  const program = { plan: compileFlow({ name: 'shop', nodes }), processes: { alerts: { onEvent } } };
  const { fire, logs } = await running(program, { ts: Date.now() - 60_000, card: 'secret' });
  const errors = [];
  const stopped = async () => {
    await fire().catch((error) => errors.push(error));
    return logs.find(({ level }) => level === 'ERROR');
  };
  await expect.poll(stopped, { timeout: 60_000 }).toMatchObject({
    message: 'The flow is stopped',
    code: 'process-failed',
    reason: expect.stringMatching(/"alerts".*broken/),
    requestId: 'request',
    Running: 0,
  });
  const properties = errors.map((error) => Object.getOwnPropertyDescriptors(error));
  expect(JSON.stringify([logs, properties])).not.toContain('secret');
});

describe('the guard', () => {
  async function answer(resources, change, RequestType = 'Create', failures = 0) {
    const replies = [];
    const ResponseURL = await listening(async (request, response) => {
      replies.push({ method: request.method, type: request.headers['content-type'], ...(await json(request)) });
      response.writeHead(replies.length > failures ? 200 : 503).end();
    });
    const plan = compileFlow(flowDefinition(change));
    const guard = createGuardHandler({ plan, resources, dynamodb: embedded.dynamodb, log: () => {} });
    await guard({ RequestType, ResponseURL, StackId: 's', RequestId: 'r', LogicalResourceId: 'Check' }, context);
    expect(replies).toHaveLength(failures + 1);
    return replies.at(-1);
  }

  test('refuses a reshaped flow unless its version is raised, and lets a rollback through', async () => {
    const program = { plan: compileFlow(flowDefinition()), processes: {} };
    const { fire, resources } = await running(program, { ts: Date.now(), n: 1 });
    await fire();
    const before = await embedded.scan(resources.stateTable);
    expect(await answer(resources, { size: '2m' })).toEqual({
      method: 'PUT',
      Status: 'FAILED',
      Reason: expect.stringMatching(/"sales".*window\.size/),
      StackId: 's',
      RequestId: 'r',
      LogicalResourceId: 'Check',
      PhysicalResourceId: 'Check',
    });
    expect(await answer(resources, { size: '2m' }, 'Delete')).toMatchObject({ Status: 'SUCCESS' });
    expect(await answer(resources, { size: '2m', version: 2 })).toMatchObject({ Status: 'SUCCESS' });
    expect(await answer(resources, {})).toMatchObject({ Status: 'SUCCESS' });
    expect(await embedded.scan(resources.stateTable)).toEqual(before);
  });

  test('refuses fewer result partitions than hold rows', async () => {
    const [stateTable, resultsTable] = await Promise.all([STATE_TABLE, RESULTS_TABLE].map(embedded.table));
    const rows = Array.from({ length: 60 }, (_, n) => resultRow({ start: n * 60_000 }));
    await new DynamoResults(embedded.dynamodb, { table: resultsTable, version: 1, partitions: 4 }).write(rows);
    const withPartitions = (resultPartitions, change = {}) =>
      answer({ stateTable, resultsTable, resultPartitions }, change);
    expect(await withPartitions(1)).toMatchObject({ Status: 'FAILED', Reason: expect.stringContaining('4 or more') });
    expect(await withPartitions(3)).toMatchObject({ Status: 'FAILED' });
    expect(await withPartitions(4)).toMatchObject({ Status: 'SUCCESS' });
    expect(await withPartitions(1, { version: 2 })).toMatchObject({ Status: 'SUCCESS' });
  });

  test('refuses when it cannot read the state, and repeats a reply that fails', async () => {
    expect(await answer({ stateTable: 'missing' }, {}, 'Create', 2)).toMatchObject({ Status: 'FAILED' });
  });
});

describe('what fire reports', () => {
  function monitored() {
    const logs = [];
    const telemetry = new Telemetry({ name: 'shop', version: 1 }, { stack: 'Shop', log: (entry) => logs.push(entry) });
    const monitor = new FireMonitor(telemetry);
    const healthy = { watermark: 40_000, quiet: false, shards: [], unseenFields: [], stopped: null };
    const report = (status, counts) =>
      monitor.report({ late: 0, rejected: 0, ...counts, status: status && { ...healthy, ...status } }, 100_000);
    const metrics = (status, counts) => {
      report(status, counts);
      const line = logs.at(-1);
      return Object.fromEntries(line._aws.CloudWatchMetrics[0].Metrics.map(({ Name }) => [Name, line[Name]]));
    };
    return { logs, monitor, report, metrics };
  }

  test('a quiet stream has no metric but the sign of life', () => {
    expect(monitored().metrics({ quiet: true, shards: [{ waitingSince: null }] })).toEqual({ Running: 1 });
  });

  test('lag, the longest wait, and late and rejected events are measured', () => {
    const shards = [{ waitingSince: 90_000 }, { waitingSince: null }, { waitingSince: 70_000 }];
    expect(monitored().metrics({ shards }, { late: 2, rejected: 3 })).toEqual({
      Running: 1,
      WatermarkLag: 60,
      ShardWait: 30,
      LateEvents: 2,
      RejectedEvents: 3,
    });
  });

  test('a stopped flow is not running, and a call that found the lease held says nothing', () => {
    const { metrics, report, logs } = monitored();
    report(undefined, { outcome: 'busy' });
    expect(logs).toEqual([]);
    expect(metrics({ stopped: { code: 'state-expired', message: 'why' } }).Running).toBe(0);
  });

  test('a call that ran out of time is a sign of life, and its counts are not lost', () => {
    expect(monitored().metrics(undefined, { outcome: 'unfinished', late: 2 })).toEqual({ Running: 1, LateEvents: 2 });
  });

  test('an unseen field is warned of once, and failed probes in one line a call', () => {
    const { monitor, report, logs } = monitored();
    for (const shard of ['a', 'b']) monitor.probeFailed(new Error('denied'), 'orders', shard);
    for (const _call of [1, 2]) report({ unseenFields: [{ source: 'orders', field: 'Price' }] });
    expect(logs.filter(({ level }) => level === 'WARN')).toMatchObject([
      { failures: 2, shard: 'a', reason: 'denied' },
      { message: expect.stringContaining('"Price"') },
    ]);
  });
});

test("the limit of live keys follows the function's memory", async () => {
  vi.stubEnv('AWS_LAMBDA_FUNCTION_MEMORY_SIZE', '0.0005');
  onTestFinished(() => vi.unstubAllEnvs());
  const orders = { type: 'source', time: { field: 'ts', outOfOrderness: '1s' } };
  const window = { type: 'tumbling', size: '1h' };
  const counts = { type: 'aggregate', from: 'orders', window, aggregates: { n: { count: '*' } } };
  const { fire } = await running(
    { plan: compileFlow({ name: 'a', nodes: { orders, counts } }), processes: {} },
    { ts: 1 },
  );
  await fire();
  await expect(fire()).rejects.toMatchObject({
    code: 'limit-exceeded',
    message: expect.stringContaining('room for 0.5'),
  });
});
