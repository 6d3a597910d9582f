import { Duration, RemovalPolicy, Validations } from 'aws-cdk-lib';
import { type Attribute, AttributeType, BillingMode, Table, TableEncryption } from 'aws-cdk-lib/aws-dynamodb';
import { type IStream, Stream, StreamEncryption } from 'aws-cdk-lib/aws-kinesis';
import type { Construct } from 'constructs';
import { DEFAULT_STREAM_RETENTION_DAYS } from '../lib/aws/defaults.ts';
import {
  KEPT_TABLE,
  type KeyAttribute,
  type KeyShape,
  RESULTS_TABLE,
  STATE_TABLE,
  type TableShape,
  TTL_ATTRIBUTE,
} from '../lib/aws/tables.ts';
import { type Plan, sourcesOf } from '../lib/flow/plan.ts';
import type { TidemarkFlowProps } from './props.ts';

/** What every version of a flow shares. */
export interface Storage {
  /** By source. */
  streams: Record<string, IStream>;
  stateTable: Table;
  resultsTable: Table;
  keptTable: Table;
}

export function makeStorage(scope: Construct, plan: Plan, props: TidemarkFlowProps): Storage {
  const table = (id: string, shape: TableShape, lasting: boolean): Table => {
    const made = new Table(scope, id, {
      ...keysOf(shape),
      billingMode: BillingMode.PAY_PER_REQUEST,
      timeToLiveAttribute: TTL_ATTRIBUTE,
      pointInTimeRecoverySpecification: { pointInTimeRecoveryEnabled: lasting },
      removalPolicy: lasting ? (props.removalPolicy ?? RemovalPolicy.RETAIN) : RemovalPolicy.DESTROY,
      ...(props.encryptionKey && { encryption: TableEncryption.CUSTOMER_MANAGED, encryptionKey: props.encryptionKey }),
    });
    if (shape.index) made.addGlobalSecondaryIndex({ indexName: shape.index.name, ...keysOf(shape.index) });
    return made;
  };
  const stateTable = table('State', STATE_TABLE, false);
  Validations.of(stateTable).acknowledge({
    id: 'AwsSolutions-DDB3',
    reason: 'State from an earlier time would not match the position in the stream. A new flow version rebuilds it.',
  });
  const given = new Map(Object.entries(props.streams ?? {}));
  const streamOf = (source: string): IStream => props.stream ?? given.get(source) ?? makeStream(scope, source, props);
  return {
    streams: Object.fromEntries(sourcesOf(plan).map(({ name }) => [name, streamOf(name)])),
    stateTable,
    resultsTable: table('Results', RESULTS_TABLE, true),
    keptTable: table('Kept', KEPT_TABLE, true),
  };
}

function keysOf({ partitionKey, sortKey }: KeyShape): { partitionKey: Attribute; sortKey: Attribute } {
  const attribute = ({ name, type }: KeyAttribute): Attribute => ({
    name,
    type: type === 'N' ? AttributeType.NUMBER : AttributeType.STRING,
  });
  return { partitionKey: attribute(partitionKey), sortKey: attribute(sortKey) };
}

function makeStream(scope: Construct, source: string, props: TidemarkFlowProps): Stream {
  const { shards = 1, streamRetention = Duration.days(DEFAULT_STREAM_RETENTION_DAYS), encryptionKey } = props;
  const stream = new Stream(scope, `Stream-${source}`, {
    shardCount: shards,
    retentionPeriod: streamRetention,
    encryption: encryptionKey ? StreamEncryption.KMS : StreamEncryption.MANAGED,
    encryptionKey,
    // A stream left behind would be billed by the hour, long after its records had expired.
    removalPolicy: RemovalPolicy.DESTROY,
  });
  Validations.of(stream).acknowledge({
    id: 'AwsSolutions-KDS3',
    reason: 'The stream is encrypted, with the key that AWS manages unless encryptionKey gives another.',
  });
  return stream;
}

/** Each stream once, under the first by name of the sources that read it. */
export function distinctStreams(streams: Storage['streams']): [source: string, stream: IStream][] {
  const sorted = Object.entries(streams).sort(([a], [b]) => (a < b ? -1 : 1));
  return sorted.filter(([, { streamArn }], i) => sorted.findIndex(([, other]) => other.streamArn === streamArn) === i);
}
