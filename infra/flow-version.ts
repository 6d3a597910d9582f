import { type CfnResource, CustomResource, Duration, Stack, Validations } from 'aws-cdk-lib';
import { Rule, Schedule } from 'aws-cdk-lib/aws-events';
import { LambdaFunction } from 'aws-cdk-lib/aws-events-targets';
import { Policy, Role, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import * as lambda from 'aws-cdk-lib/aws-lambda';
import type { ILogGroup } from 'aws-cdk-lib/aws-logs';
import { Construct } from 'constructs';
import {
  BATCH_SIZE,
  DEFAULT_BATCHING_WINDOW_SECONDS,
  FUNCTION_DEFAULTS,
  type FunctionKind,
} from '../lib/aws/defaults.ts';
import type { FlowResources } from '../lib/aws/deployment.ts';
import { environmentOf, type FunctionConfig } from '../lib/aws/environment.ts';
import { TIME_INDEX } from '../lib/aws/tables.ts';
import { allow, allowOnStreams, allowOnTable } from './access.ts';
import { type BundleContents, bundledCode } from './bundle.ts';
import type { TidemarkFlowProps } from './props.ts';
import { distinctStreams, type Storage } from './storage.ts';

export interface FlowVersionProps {
  flow: Omit<BundleContents, 'publisher'>;
  settings: TidemarkFlowProps;
  storage: Storage;
  resources: FlowResources;
  logGroups: Record<FunctionKind, ILogGroup>;
}

/** By default CloudFormation would wait an hour for a guard that could not reply. */
const CHECK_TIMEOUT_SECONDS = 600;
const READ_STATE = ['GetItem', 'Query'];
const READ_STREAM = ['DescribeStreamSummary', 'ListShards', 'GetShardIterator', 'GetRecords'];

/**
 * The functions of one version of a flow, and what calls them. A new version gets new ones, so it reads its streams
 * from their start, and the old version runs untouched until the deployment has succeeded.
 */
export class FlowVersion extends Construct {
  readonly ingest: lambda.Function;
  readonly fire: lambda.Function;

  constructor(
    scope: Construct,
    private readonly props: FlowVersionProps,
  ) {
    super(scope, `V${props.flow.plan.version}`);
    const check = this.makeCheck();
    this.fire = this.makeFire();
    this.ingest = this.makeIngest();
    for (const guarded of [this.fire, this.ingest]) guarded.node.defaultChild?.node.addDependency(check);
    Validations.of(this).acknowledge({
      id: 'AwsSolutions-L1',
      reason: 'The runtime is pinned to the Node version that Tidemark is tested on, and rises with its releases.',
    });
  }

  private makeCheck(): CustomResource {
    const guard = this.makeFunction('guard', 'Guard');
    const { storage, flow, resources } = this.props;
    allowOnTable(guard, storage.stateTable, READ_STATE);
    allowOnTable(guard, storage.resultsTable, ['Query'], TIME_INDEX.name);
    const id = `Check-${flow.plan.fingerprint}-${resources.resultPartitions}`;
    const check = new CustomResource(this, id, { serviceToken: guard.functionArn });
    // The `serviceTimeout` setting writes a string, which CDK's own strict validation refuses.
    (check.node.defaultChild as CfnResource).addPropertyOverride('ServiceTimeout', CHECK_TIMEOUT_SECONDS);
    return check;
  }

  private makeFire(): lambda.Function {
    const { storage, settings } = this.props;
    const { notify } = settings;
    const topic = notify && 'topicArn' in notify ? notify : undefined;
    const bus = notify && 'eventBusArn' in notify ? notify : undefined;
    const fire = this.makeFunction('fire', 'Fire', {
      memory: settings.fireMemory,
      config: { notify: topic?.topicArn ?? bus?.eventBusArn },
      publisher: notify && (topic ? 'topicPublisher' : 'eventBusPublisher'),
    });
    allowOnTable(fire, storage.stateTable, [...READ_STATE, 'PutItem', 'UpdateItem']);
    allowOnTable(fire, storage.resultsTable, ['PutItem', 'BatchWriteItem']);
    allowOnTable(fire, storage.keptTable, ['BatchWriteItem']);
    allowOnStreams(fire, storage.streams, READ_STREAM, ['kms:Decrypt']);
    topic?.grantPublish(fire);
    if (bus) allow(fire, 'events', ['PutEvents'], [bus.eventBusArn]);

    // In the role's own policy, which the function waits for, this would make a cycle.
    const selfInvoke = new Policy(this, 'FireInvokesItself', { roles: [fire.role as Role] });
    allow(selfInvoke, 'lambda', ['InvokeFunction'], [fire.functionArn]);

    // The next tick does whatever a failed or stale call would have done.
    const once = { retryAttempts: 0, maxEventAge: Duration.minutes(1) };
    fire.configureAsyncInvoke(once);
    const schedule = new Rule(this, 'Schedule', {
      schedule: Schedule.rate(Duration.minutes(1)),
      targets: [new LambdaFunction(fire, once)],
    });
    schedule.node.addDependency(selfInvoke);
    return fire;
  }

  private makeIngest(): lambda.Function {
    const { storage, settings } = this.props;
    const ingest = this.makeFunction('ingest', 'Ingest', {
      memory: settings.ingestMemory,
      config: { fireFunction: this.fire.functionName },
    });
    allowOnTable(ingest, storage.stateTable, [...READ_STATE, 'PutItem']);
    allow(ingest, 'lambda', ['InvokeFunction'], [this.fire.functionArn]);
    // Lambda's poller reads the streams under this role.
    allowOnStreams(ingest, storage.streams, [...READ_STREAM, 'DescribeStream', 'ListStreams'], ['kms:Decrypt']);

    for (const [source, stream] of distinctStreams(storage.streams)) {
      // No retry or age limit, since either would discard records.
      new lambda.EventSourceMapping(this, `Mapping-${source}`, {
        target: ingest,
        eventSourceArn: stream.streamArn,
        startingPosition: lambda.StartingPosition.TRIM_HORIZON,
        parallelizationFactor: 1,
        batchSize: BATCH_SIZE,
        maxBatchingWindow: settings.batchingWindow ?? Duration.seconds(DEFAULT_BATCHING_WINDOW_SECONDS),
        reportBatchItemFailures: true,
      });
    }
    return ingest;
  }

  private makeFunction(
    kind: FunctionKind,
    id: string,
    own: { memory?: number; config?: Partial<FunctionConfig>; publisher?: BundleContents['publisher'] } = {},
  ): lambda.Function {
    const { flow, settings, resources, logGroups } = this.props;
    const { plan } = flow;
    const role = new Role(this, `${id}Role`, { assumedBy: new ServicePrincipal('lambda.amazonaws.com') });
    allow(role, 'logs', ['CreateLogStream', 'PutLogEvents'], [logGroups[kind].logGroupArn]);
    const retention = {
      resultsMs: settings.resultRetention?.toMilliseconds(),
      keptMs: settings.keptRetention?.toMilliseconds(),
    };
    return new lambda.Function(this, id, {
      description: `Tidemark ${kind} function, flow version ${plan.version}`,
      runtime: lambda.Runtime.NODEJS_24_X,
      architecture: lambda.Architecture.ARM_64,
      handler: 'index.handler',
      code: bundledCode(kind, { ...flow, publisher: own.publisher }),
      role,
      memorySize: own.memory ?? FUNCTION_DEFAULTS[kind].memoryMb,
      timeout: Duration.seconds(FUNCTION_DEFAULTS[kind].timeoutSeconds),
      environment: environmentOf(plan, { resources, retention, stack: Stack.of(this).stackName, ...own.config }),
      logGroup: logGroups[kind],
      loggingFormat: lambda.LoggingFormat.JSON,
      // Ingest is called every few seconds for each shard, and Lambda's lines about each call would be billed.
      systemLogLevelV2: kind === 'ingest' ? lambda.SystemLogLevel.WARN : lambda.SystemLogLevel.INFO,
    });
  }
}
