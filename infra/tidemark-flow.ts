import { CfnOutput, RemovalPolicy, Stack } from 'aws-cdk-lib';
import type { Dashboard } from 'aws-cdk-lib/aws-cloudwatch';
import type { ITable } from 'aws-cdk-lib/aws-dynamodb';
import type { IGrantable } from 'aws-cdk-lib/aws-iam';
import type { IStream } from 'aws-cdk-lib/aws-kinesis';
import type { Function as LambdaFunction } from 'aws-cdk-lib/aws-lambda';
import { LogGroup, RetentionDays } from 'aws-cdk-lib/aws-logs';
import { Construct } from 'constructs';
import { DeploymentError, encodeDeployment, type FlowResources } from '../lib/aws/deployment.ts';
import { TIME_INDEX } from '../lib/aws/tables.ts';
import { loadFlowSync } from '../lib/flow/load.ts';
import type { Plan } from '../lib/flow/plan.ts';
import { allow, allowOnStreams, allowOnTable } from './access.ts';
import { FlowVersion } from './flow-version.ts';
import { type Alarms, makeAlarms, makeDashboard } from './monitoring.ts';
import { checkProps, type TidemarkFlowProps } from './props.ts';
import { makeStorage, type Storage } from './storage.ts';

/** Runs a flow on Kinesis, Lambda and DynamoDB. */
export class TidemarkFlow extends Construct {
  readonly plan: Plan;
  /** By source. */
  readonly streams: Readonly<Record<string, IStream>>;
  readonly resultsTable: ITable;
  /** Late and rejected events. */
  readonly keptTable: ITable;
  readonly ingestFunction: LambdaFunction;
  readonly fireFunction: LambdaFunction;
  readonly alarms: Alarms;
  readonly dashboard?: Dashboard;
  private readonly storage: Storage;

  constructor(scope: Construct, id: string, props: TidemarkFlowProps) {
    super(scope, id);
    const { plan, modulePaths } = loadFlowSync(props.flow);
    checkProps(this, plan, props);
    this.refuseNamesake(plan.name);
    this.plan = plan;

    const storage = makeStorage(this, plan, props);
    this.storage = storage;
    this.streams = storage.streams;
    this.resultsTable = storage.resultsTable;
    this.keptTable = storage.keptTable;

    const resources = resourcesOf(storage, props);
    const logs = { retention: props.logRetention ?? RetentionDays.ONE_MONTH, removalPolicy: RemovalPolicy.DESTROY };
    const logGroups = {
      ingest: new LogGroup(this, 'IngestLogs', logs),
      fire: new LogGroup(this, 'FireLogs', logs),
      guard: new LogGroup(this, 'GuardLogs', logs),
    };
    const flow = { plan, modulePaths };
    const version = new FlowVersion(this, { flow, settings: props, storage, resources, logGroups });
    this.ingestFunction = version.ingest;
    this.fireFunction = version.fire;

    this.alarms = props.alarms === false ? {} : makeAlarms(this, version, plan, props.alarms ?? {});
    if (props.dashboard) this.dashboard = makeDashboard(this, version, plan, Object.values(this.alarms));

    new CfnOutput(this, 'ResultsTable', { value: resources.resultsTable });
    new CfnOutput(this, 'Deployment', {
      description: "Read by Tidemark's client and command line",
      value: encodeDeployment({ ...resources, plan }),
    });
  }

  /** Lets the grantee send events: to one source, or by default to all. */
  grantWrite(grantee: IGrantable, source?: string): void {
    if (source !== undefined && !Object.hasOwn(this.streams, source)) {
      throw new DeploymentError(`${this.node.path}: the flow has no source "${source}".`);
    }
    const streams = source === undefined ? this.streams : { [source]: this.streams[source] };
    const actions = ['PutRecord', 'PutRecords', 'ListShards', 'DescribeStreamSummary'];
    allowOnStreams(grantee, streams, actions, ['kms:GenerateDataKey']);
    this.grantLookup(grantee);
  }

  /** Lets the grantee read rows, late and rejected events, and the flow's status. */
  grantRead(grantee: IGrantable): void {
    const { stateTable, resultsTable, keptTable } = this.storage;
    for (const table of [stateTable, resultsTable, keptTable]) allowOnTable(grantee, table, ['GetItem', 'Query']);
    allowOnTable(grantee, resultsTable, ['Query'], TIME_INDEX.name);
    this.grantLookup(grantee);
  }

  /** The client finds the flow in its stack's outputs. */
  private grantLookup(grantee: IGrantable): void {
    allow(grantee, 'cloudformation', ['DescribeStacks'], [Stack.of(this).stackId]);
  }

  /** Clients and metrics tell a stack's flows apart by name. */
  private refuseNamesake(name: string): void {
    const stack = Stack.of(this);
    const other = stack.node
      .findAll()
      .find((child) => child instanceof TidemarkFlow && child.plan?.name === name && Stack.of(child) === stack);
    if (other) {
      throw new DeploymentError(`${this.node.path}: ${other.node.path} is also a flow named "${name}". Rename one.`);
    }
  }
}

function resourcesOf(storage: Storage, { resultPartitions = 1 }: TidemarkFlowProps): FlowResources {
  const names = Object.entries(storage.streams).map(([source, stream]) => [source, stream.streamName]);
  return {
    streams: Object.fromEntries(names),
    stateTable: storage.stateTable.tableName,
    resultsTable: storage.resultsTable.tableName,
    keptTable: storage.keptTable.tableName,
    resultPartitions,
  };
}
