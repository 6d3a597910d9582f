import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { App, Duration, RemovalPolicy, Validations } from 'aws-cdk-lib';
import { EventBus } from 'aws-cdk-lib/aws-events';
import { AccountRootPrincipal, Role } from 'aws-cdk-lib/aws-iam';
import { Stream } from 'aws-cdk-lib/aws-kinesis';
import { Key } from 'aws-cdk-lib/aws-kms';
import { Bucket } from 'aws-cdk-lib/aws-s3';
import { Topic } from 'aws-cdk-lib/aws-sns';
import { AwsSolutionsChecks } from 'cdk-nag';
import { beforeAll, describe, expect, test } from 'vitest';
import { DEFAULT_BATCHING_WINDOW_SECONDS, TidemarkFlow } from '../../infra/index.ts';
import { packagePath, packageRoot } from '../../lib/core/package-root.ts';
import { deployed, EVERY_NODE, flowFile, newStack, scratch } from './synthesis.ts';

const ARN = 'arn:aws:kinesis:us-east-1:123456789012:stream/existing';
const KEY = 'arn:aws:kms:us-east-1:123456789012:key/1';
const ENV = { account: '123456789012', region: 'us-east-1' };

function synthesise(propsOf = () => ({}), use = () => {}) {
  const stack = newStack();
  use(new TidemarkFlow(stack, 'Flow', { flow: flowFile(), ...propsOf(stack) }), stack);
  return deployed(stack);
}

const ids = (resources) => resources.map(({ id }) => id);
const configOf = (lambda) => JSON.parse(lambda.Environment.Variables.TIDEMARK_CONFIG);
const newRole = (stack, id) => new Role(stack, id, { assumedBy: new AccountRootPrincipal() });

/** Such as `Query State`: the action, and the resource without its ARN's prefix or its logical id's hash. */
function summary(template, role) {
  const shorten = (permission) =>
    permission.replace(/^\w+:(\w+\*?) (?:arn:.*?[:/])??Flow/, '$1 ').replace(/(?<=[a-z])[0-9A-F]{8}/, '');
  return template.permissions(role).map(shorten).sort();
}

describe('by default', () => {
  let template: ReturnType<typeof deployed>;
  beforeAll(() => {
    template = synthesise();
  });

  test('the stream is provisioned, encrypted and keeps 7 days', () => {
    expect(template.all('Kinesis::Stream')).toMatchObject([
      { ShardCount: 1, RetentionPeriodHours: 168, StreamEncryption: { EncryptionType: 'KMS' } },
    ]);
  });

  test('results and kept events outlive the stack, and are kept forever', () => {
    const common = { BillingMode: 'PAY_PER_REQUEST', TimeToLiveSpecification: { AttributeName: 'expiresAt' } };
    expect(template.all('DynamoDB::Table')).toMatchObject([
      { ...common, id: expect.stringContaining('State'), DeletionPolicy: 'Delete' },
      { ...common, id: expect.stringContaining('Results'), DeletionPolicy: 'Retain', UpdateReplacePolicy: 'Retain' },
      { ...common, id: expect.stringContaining('Kept'), DeletionPolicy: 'Retain', UpdateReplacePolicy: 'Retain' },
    ]);
    expect(configOf(template.lambda('fire')).retention).toEqual({});
  });

  test('the mapping reads everything, in order, and never gives up on a batch', () => {
    const [{ id, Type, EventSourceArn, ...mapping }] = template.all('Lambda::EventSourceMapping');
    expect(mapping).toEqual({
      FunctionName: template.lambda('ingest').id,
      StartingPosition: 'TRIM_HORIZON',
      ParallelizationFactor: 1,
      BatchSize: 10_000,
      MaximumBatchingWindowInSeconds: DEFAULT_BATCHING_WINDOW_SECONDS,
      FunctionResponseTypes: ['ReportBatchItemFailures'],
    });
  });

  test('fire runs every minute with 1 GB, and no function reserves concurrency', () => {
    const fire = template.lambda('fire');
    expect(template.all('Events::Rule')).toMatchObject([
      { ScheduleExpression: 'rate(1 minute)', Targets: [{ Arn: expect.stringContaining(fire.id) }] },
    ]);
    expect(fire.MemorySize).toBe(1024);
    for (const lambda of template.all('Lambda::Function')) {
      expect(lambda).toMatchObject({ Runtime: 'nodejs24.x', Architectures: ['arm64'] });
      expect(lambda).not.toHaveProperty('ReservedConcurrentExecutions');
    }
  });

  test('each role has just what its function needs', () => {
    const may = (kind) => summary(template, template.lambda(kind).Role);
    const on = (resource, ...actions) => actions.map((action) => `${action} ${resource}`);
    const logs = (group) => on(group, 'CreateLogStream', 'PutLogEvents');
    const readStream = on('Streamorders', 'DescribeStreamSummary', 'ListShards', 'GetShardIterator', 'GetRecords');
    expect(may('guard')).toEqual(
      [...logs('GuardLogs'), ...on('State', 'GetItem', 'Query'), 'Query Results/index/byTime'].sort(),
    );
    const shared = [...readStream, ...on('State', 'GetItem', 'Query', 'PutItem'), 'InvokeFunction V1Fire'];
    expect(may('ingest')).toEqual(
      [...shared, ...logs('IngestLogs'), ...on('Streamorders', 'DescribeStream', 'ListStreams')].sort(),
    );
    const writes = ['UpdateItem State', 'BatchWriteItem Kept', ...on('Results', 'PutItem', 'BatchWriteItem')];
    expect(may('fire')).toEqual([...shared, ...logs('FireLogs'), ...writes].sort());
    expect(template.all('IAM::Role').filter((role) => role.ManagedPolicyArns)).toEqual([]);
  });

  test('only the alarm for a stopped flow takes silence for trouble', () => {
    const alarms = template.all('CloudWatch::Alarm');
    expect(Object.fromEntries(alarms.map((a) => [a.MetricName, [a.Threshold, a.TreatMissingData]]))).toEqual({
      Running: [1, 'breaching'],
      WatermarkLag: [5 + 30 + 900, 'notBreaching'],
      ShardWait: [600, 'notBreaching'],
      IteratorAge: [600_000, 'notBreaching'],
      LateEvents: [1, 'notBreaching'],
      RejectedEvents: [1, 'notBreaching'],
    });
    expect(template.all('CloudWatch::Dashboard')).toEqual([]);
  });

  describe('a change of the flow', () => {
    const checkOf = (of) => of.all('CloudFormation::CustomResource')[0];
    const changed = (change) => synthesise(() => ({ flow: flowFile(change) }));
    const RUNNING = ['Lambda::Function', 'Lambda::EventSourceMapping', 'Events::Rule'];
    const LASTING = ['Kinesis::Stream', 'DynamoDB::Table', 'Logs::LogGroup', 'CloudWatch::Alarm'];

    test('is checked before either function is updated', () => {
      expect(checkOf(template).ServiceToken).toContain(template.lambda('guard').id);
      for (const kind of ['ingest', 'fire']) expect(template.lambda(kind).DependsOn).toContain(checkOf(template).id);
    });

    test('gets a new check exactly when the fingerprint or the partitions change, and keeps its functions', () => {
      const [harmless, reshaped] = [changed({ source: { idle: { after: '1m' } } }), changed({ size: '2m' })];
      expect(checkOf(harmless).id).toBe(checkOf(template).id);
      expect(checkOf(reshaped).id).not.toBe(checkOf(template).id);
      expect(checkOf(synthesise(() => ({ flow: flowFile({}), resultPartitions: 2 }))).id).not.toBe(
        checkOf(template).id,
      );
      for (const type of RUNNING) expect(ids(reshaped.all(type))).toEqual(ids(template.all(type)));
    });

    test('to a new version replaces the functions, the mapping and the schedule, and keeps the data', () => {
      const raised = changed({ version: 2 });
      const inBoth = (type) => ids(raised.all(type)).filter((id) => ids(template.all(type)).includes(id));
      for (const type of RUNNING) expect(inBoth(type)).toEqual([]);
      for (const type of LASTING) expect(inBoth(type)).toEqual(ids(template.all(type)));
    });
  });
});

test('settings reach their resources', () => {
  const template = synthesise((stack) => ({
    shards: 4,
    streamRetention: Duration.days(2),
    batchingWindow: Duration.seconds(10),
    resultRetention: Duration.days(1),
    keptRetention: Duration.hours(1),
    resultPartitions: 3,
    ingestMemory: 256,
    fireMemory: 4096,
    removalPolicy: RemovalPolicy.DESTROY,
    notify: new Topic(stack, 'Rows'),
    alarms: { topic: new Topic(stack, 'Pager'), lateEvents: 100 },
    dashboard: true,
  }));
  const [fire, [rows, pager]] = [template.lambda('fire'), ids(template.all('SNS::Topic'))];
  expect(template.all('Kinesis::Stream')).toMatchObject([{ ShardCount: 4, RetentionPeriodHours: 48 }]);
  expect(template.all('Lambda::EventSourceMapping')).toMatchObject([{ MaximumBatchingWindowInSeconds: 10 }]);
  expect([template.lambda('ingest').MemorySize, fire.MemorySize]).toEqual([256, 4096]);
  expect(template.all('DynamoDB::Table').map((table) => table.DeletionPolicy)).toEqual(['Delete', 'Delete', 'Delete']);
  expect(configOf(fire)).toMatchObject({
    retention: { resultsMs: 86_400_000, keptMs: 3_600_000 },
    resources: { resultPartitions: 3 },
    notify: rows,
  });
  expect(template.deployments).toMatchObject([{ resultPartitions: 3 }]);
  expect(template.permissions(fire.Role)).toContain(`sns:Publish ${rows}`);
  const alarms = template.all('CloudWatch::Alarm');
  for (const alarm of alarms) expect(alarm.AlarmActions).toEqual([pager]);
  expect(alarms.find(({ MetricName }) => MetricName === 'LateEvents').Threshold).toBe(100);
  expect(template.all('CloudWatch::Dashboard')).toHaveLength(1);
});

test('two sources on one existing, encrypted stream share a mapping, and both functions may decrypt it', () => {
  const template = synthesise((stack) => {
    const encryptionKey = Key.fromKeyArn(stack, 'Key', KEY);
    const stream = (id) => Stream.fromStreamAttributes(stack, id, { streamArn: ARN, encryptionKey });
    return { flow: EVERY_NODE, streams: { orders: stream('A'), payments: stream('B') }, alarms: false };
  });
  expect([template.all('Kinesis::Stream'), template.all('CloudWatch::Alarm')]).toEqual([[], []]);
  expect(template.all('Lambda::EventSourceMapping')).toMatchObject([{ EventSourceArn: ARN }]);
  expect(template.deployments).toMatchObject([{ streams: { orders: 'existing', payments: 'existing' } }]);
  for (const kind of ['ingest', 'fire']) {
    expect(template.permissions(template.lambda(kind).Role)).toContain(`kms:Decrypt ${KEY}`);
  }
});

test('a TypeScript flow shares a stack and a stream with another', () => {
  const flow = packagePath('examples', 'typed', 'flow.ts');
  const template = synthesise(undefined, (first, stack) => {
    new TidemarkFlow(stack, 'Second', { flow, stream: first.streams.orders });
  });
  const [first, second] = template.deployments;
  expect([first.plan.name, second.plan.name]).toEqual(['shop', 'typed-shop']);
  expect(second.streams).toEqual(first.streams);
  expect(second.stateTable).not.toBe(first.stateTable);
  expect(template.all('Lambda::EventSourceMapping')).toHaveLength(2);
});

test('grants let a writer write and a reader read, through the key too', () => {
  const template = synthesise(
    (stack) => ({ flow: EVERY_NODE, encryptionKey: Key.fromKeyArn(stack, 'Key', KEY) }),
    (flow, stack) => {
      flow.grantWrite(newRole(stack, 'Writer'), 'payments');
      flow.grantRead(newRole(stack, 'Reader'));
      expect(() => flow.grantWrite(newRole(stack, 'Other'), 'nope')).toThrow('no source "nope"');
    },
  );
  const may = (name) => summary(template, template.all('IAM::Role').find(({ id }) => id.startsWith(name)).id);
  const lookup = 'cloudformation:DescribeStacks AWS::StackId';
  expect(may('Writer')).toEqual([
    ...['DescribeStreamSummary', 'ListShards', 'PutRecord', 'PutRecords'].map((action) => `${action} Streampayments`),
    lookup,
    `kms:GenerateDataKey ${KEY}`,
  ]);
  expect(may('Reader')).toEqual([
    ...['GetItem Kept', 'GetItem Results', 'GetItem State'],
    ...['Query Kept', 'Query Results', 'Query Results/index/byTime', 'Query State'],
    lookup,
    `kms:Decrypt ${KEY}`,
  ]);
});

const imported = (stack, arn = ARN) => Stream.fromStreamArn(stack, 'Existing', arn);

test.each([
  [() => ({ shards: 0 }), 'shards must be a whole number from 1'],
  [() => ({ resultPartitions: 1.5 }), 'resultPartitions must be a whole number'],
  [() => ({ batchingWindow: Duration.millis(1500) }), 'batchingWindow must be a whole number from 1 to 300 seconds'],
  [() => ({ resultRetention: Duration.days(0) }), 'resultRetention must be above zero'],
  [(stack) => ({ streams: { order: imported(stack) } }), `"order", which is no source. The flow's sources are: orders`],
  [(stack) => ({ flow: EVERY_NODE, stream: imported(stack) }), 'stream is for a flow with one source'],
  [(stack) => ({ stream: imported(stack), streams: {} }), 'not both'],
  [(stack) => ({ stream: imported(stack, ARN.replace('east', 'west')) }), 'must be in the account and region'],
  [(stack) => ({ stream: new TidemarkFlow(stack, 'Twin', { flow: flowFile() }).streams.orders }), 'also a flow named'],
  [() => ({ flow: flowFile({ size: 'soon' }) }), 'window.size'],
])('bad settings are refused (%#)', (propsOf, message) => {
  const stack = newStack({ env: ENV });
  const props = { flow: flowFile(), ...propsOf(stack) };
  expect(() => new TidemarkFlow(stack, 'Flow', props)).toThrow(message);
});

test("cdk.json's app synthesises offline, with no warning", () => {
  const out = scratch();
  const args = [
    packagePath('node_modules', 'aws-cdk', 'bin', 'cdk'),
    'synth',
    '--strict',
    '--no-notices',
    '-q',
    '-o',
    out,
  ];
  const env = { ...process.env, CDK_HOME: scratch(), CDK_DISABLE_VERSION_CHECK: 'true' };
  const { status, stderr } = spawnSync(process.execPath, args, { cwd: packageRoot(), env, encoding: 'utf8' });
  expect(status, stderr).toBe(0);
  expect(readdirSync(out)).toContain('TidemarkShop.template.json');
});

describe('cdk-nag', () => {
  function check(build) {
    const stack = newStack();
    const app = App.of(stack);
    Validations.of(app).addPlugins(new AwsSolutionsChecks(app));
    build(stack);
    return () => app.synth();
  }

  test('passes with the defaults, and with a key, notifications and grants', () => {
    const synth = check((stack) => {
      new TidemarkFlow(stack, 'Plain', { flow: flowFile() });
      const encryptionKey = new Key(stack, 'Key', { enableKeyRotation: true });
      const props = { flow: EVERY_NODE, encryptionKey, notify: new EventBus(stack, 'Bus'), dashboard: true };
      const [full, role] = [new TidemarkFlow(stack, 'Full', props), newRole(stack, 'User')];
      full.grantRead(role);
      full.grantWrite(role);
    });
    expect(synth).not.toThrow();
  });

  test('can fail', () => {
    expect(check((stack) => new Bucket(stack, 'Open'))).toThrow(/AwsSolutions-S1|alidation failed/);
  });
});
