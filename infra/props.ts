import { type Duration, type RemovalPolicy, Stack, Token } from 'aws-cdk-lib';
import type { IEventBus } from 'aws-cdk-lib/aws-events';
import type { IStream } from 'aws-cdk-lib/aws-kinesis';
import type { IKey } from 'aws-cdk-lib/aws-kms';
import type { RetentionDays } from 'aws-cdk-lib/aws-logs';
import type { ITopic } from 'aws-cdk-lib/aws-sns';
import type { Construct } from 'constructs';
import { DeploymentError, MOST_RESULT_PARTITIONS } from '../lib/aws/deployment.ts';
import { type Plan, sourcesOf } from '../lib/flow/plan.ts';

export interface AlarmSettings {
  /** Told when an alarm goes off and when it ends. */
  readonly topic?: ITopic;
  /** How far the watermark may be behind the clock. Default: `outOfOrderness` plus `idle.after` plus 15 minutes. */
  readonly watermarkLag?: Duration;
  /** How long a record may wait in a shard. Default 10 minutes. */
  readonly shardWait?: Duration;
  /** Late events in five minutes that raise the alarm. Default 1. */
  readonly lateEvents?: number;
  /** Rejected events in five minutes that raise the alarm. Default 1. */
  readonly rejectedEvents?: number;
}

export interface TidemarkFlowProps {
  /** The path of the flow's YAML, JSON or TypeScript file. A relative one starts at the working directory. */
  readonly flow: string;
  /** An existing stream, for a flow with one source. */
  readonly stream?: IStream;
  /** Existing streams by source. A stream is made for each source that has none. */
  readonly streams?: Record<string, IStream>;
  /** Shards of each stream that is made. Default 1. */
  readonly shards?: number;
  /** How long a stream that is made keeps its records. Default 7 days. */
  readonly streamRetention?: Duration;
  /** How long Lambda gathers records for one ingest call, from 1 to 300 s. Longer is cheaper, and rows come later. */
  readonly batchingWindow?: Duration;
  /** How long a row is stored after it was last written. Default forever. */
  readonly resultRetention?: Duration;
  /** How long late and rejected events are stored. Default forever. */
  readonly keptRetention?: Duration;
  /** Default one month. */
  readonly logRetention?: RetentionDays;
  /**
   * Partitions of the time index for each output. One takes about 1,000 rows a second. Default 1.
   * It is safe to raise. A deployment that lowers it fails while the higher partitions hold rows.
   */
  readonly resultPartitions?: number;
  /** Of the ingest function, in MB. Default 512. */
  readonly ingestMemory?: number;
  /** Of the fire function, in MB. It holds all open windows. Default 1024. */
  readonly fireMemory?: number;
  /** For the results and the kept events. Default `RETAIN`. */
  readonly removalPolicy?: RemovalPolicy;
  /** Encrypts the tables, and the streams that are made. Default: keys that AWS manages. */
  readonly encryptionKey?: IKey;
  /** Is sent every row that is written or withdrawn, at least once. */
  readonly notify?: IEventBus | ITopic;
  /** `false` makes none. */
  readonly alarms?: AlarmSettings | false;
  /** Makes a CloudWatch dashboard. Default false. */
  readonly dashboard?: boolean;
}

/** Refuses what CloudFormation would accept and then get wrong, or refuse only after minutes. */
export function checkProps(scope: Construct, plan: Plan, props: TidemarkFlowProps): void {
  const refuse = (problem: string): never => {
    throw new DeploymentError(`${scope.node.path}: ${problem}`);
  };
  const whole = (name: string, value: number | undefined, least: number, most: number, unit = ''): void => {
    if (value === undefined || (Number.isInteger(value) && value >= least && value <= most)) return;
    refuse(`${name} must be a whole number from ${least} to ${most}${unit}, not ${value}.`);
  };
  const seconds = (duration?: Duration) => duration?.toSeconds({ integral: false });
  if (!Token.isUnresolved(props.shards)) whole('shards', props.shards, 1, 10_000);
  whole('resultPartitions', props.resultPartitions, 1, MOST_RESULT_PARTITIONS);
  whole('batchingWindow', seconds(props.batchingWindow), 1, 300, ' seconds');
  for (const name of ['resultRetention', 'keptRetention'] as const) {
    if (seconds(props[name]) === 0) refuse(`${name} must be above zero. Leave it out to keep items forever.`);
  }

  const sources = sourcesOf(plan).map(({ name }) => name);
  const known = `The flow's sources are: ${sources.join(', ')}.`;
  if (props.stream && props.streams) refuse('give stream or streams, not both.');
  if (props.stream && sources.length > 1) refuse(`stream is for a flow with one source; use streams. ${known}`);
  for (const name of Object.keys(props.streams ?? {})) {
    if (!sources.includes(name)) refuse(`streams names "${name}", which is no source. ${known}`);
  }

  const stack = Stack.of(scope);
  const differ = (a: string, b: string): boolean => !Token.isUnresolved(a) && !Token.isUnresolved(b) && a !== b;
  for (const resource of [props.stream, ...Object.values(props.streams ?? {}), props.notify]) {
    if (resource && (differ(resource.env.account, stack.account) || differ(resource.env.region, stack.region))) {
      refuse(`${resource.node.path} must be in the account and region of the flow's stack.`);
    }
  }
}
