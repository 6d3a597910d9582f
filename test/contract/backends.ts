import {
  CreateStreamCommand,
  DescribeStreamSummaryCommand,
  ListShardsCommand,
  MergeShardsCommand,
  PutRecordCommand,
  SplitShardCommand,
} from '@aws-sdk/client-kinesis';
import { vi } from 'vitest';
import { dynamoClient, kinesisClient } from '../../lib/aws/clients.ts';
import { DynamoKeptEvents, readKept } from '../../lib/aws/kept-events.ts';
import { DynamoLease } from '../../lib/aws/lease.ts';
import { readResults } from '../../lib/aws/result-reader.ts';
import { DynamoResults } from '../../lib/aws/results.ts';
import { DynamoStateStore } from '../../lib/aws/state-store.ts';
import { KinesisStreams } from '../../lib/aws/streams.ts';
import { KEPT_TABLE, RESULTS_TABLE, STATE_TABLE, tableDefinition } from '../../lib/aws/tables.ts';
import { DAY } from '../../lib/core/time.ts';
import { ensureTable } from '../../lib/local/dev/resources.ts';
import { startServices } from '../../lib/local/dev/services.ts';
import { MemoryPorts } from '../../lib/local/memory/ports.ts';
import { MemoryResults } from '../../lib/local/memory/results.ts';
import type { FirePorts, KeptRecord, ResultRow } from '../../lib/protocol/ports.ts';

/** Empty ports, and what a test needs to act on them and look into them from outside. */
export interface Subject extends Omit<FirePorts, 'nudge'> {
  rows(output: string): Promise<Pick<ResultRow, 'time' | 'window' | 'row' | 'firedBy' | 'partial' | 'step'>[]>;
  keptEvents(kind: KeptRecord['kind']): Promise<KeptRecord[]>;
  /** Makes the stream of the source `events`, with two shards. */
  createStream(): Promise<void>;
  /** Gives the record's sequence number. */
  put(shard: string): Promise<string>;
  split(shard: string): Promise<unknown>;
  merge(lower: string, upper: string): Promise<unknown>;
}

export interface Backend {
  fresh(): Promise<Subject>;
  stop(): Promise<void>;
}

export async function memoryBackend(): Promise<Backend> {
  const fresh = async (): Promise<Subject> => {
    const { state, lease, streams, kept } = new MemoryPorts(Date.now());
    const results = new MemoryResults(400 * 1024);
    return {
      ...{ state, lease, streams, kept, results },
      rows: async (output) => results.rows(output),
      keptEvents: async (kind) => kept.events(kind),
      createStream: async () => void streams.create('events', { shards: 2, retentionMs: DAY }),
      put: async (shard) => streams.stream('events').put(shard, '{}').sequence,
      split: async (shard) => streams.stream('events').split(shard),
      merge: async (lower, upper) => streams.stream('events').merge(lower, upper),
    };
  };
  return { fresh, stop: async () => {} };
}

async function all<T>(items: AsyncIterable<T>): Promise<T[]> {
  const list: T[] = [];
  for await (const item of items) list.push(item);
  return list;
}

export async function embeddedBackend(): Promise<Backend> {
  const services = await startServices();
  const options = {
    region: 'us-east-1',
    credentials: { accessKeyId: 'test', secretAccessKey: 'test' },
    timeoutMs: 60_000,
  };
  const dynamodb = dynamoClient({ ...options, endpoint: services.dynamodb });
  const kinesis = kinesisClient({ ...options, endpoint: services.kinesis });
  let subjects = 0;

  const fresh = async (): Promise<Subject> => {
    const StreamName = `stream${++subjects}`;
    const [stateTable, resultsTable, keptTable] = await Promise.all(
      [STATE_TABLE, RESULTS_TABLE, KEPT_TABLE].map(async (shape, i) => {
        const TableName = `table${subjects}-${i}`;
        await ensureTable(dynamodb, tableDefinition(shape, TableName));
        return TableName;
      }),
    );
    const whenActive = async (change: Promise<unknown>) => {
      await change;
      await vi.waitUntil(async () => {
        const { StreamDescriptionSummary } = await kinesis.send(new DescribeStreamSummaryCommand({ StreamName }));
        return StreamDescriptionSummary?.StreamStatus === 'ACTIVE';
      }, 60_000);
    };
    const middleOf = async (shard: string) => {
      const { Shards = [] } = await kinesis.send(new ListShardsCommand({ StreamName }));
      const { StartingHashKey = '', EndingHashKey = '' } =
        Shards.find(({ ShardId }) => ShardId === shard)?.HashKeyRange ?? {};
      return `${(BigInt(StartingHashKey) + BigInt(EndingHashKey)) / 2n}`;
    };
    return {
      state: new DynamoStateStore(dynamodb, stateTable),
      lease: new DynamoLease(dynamodb, stateTable, 1),
      streams: new KinesisStreams(kinesis, { events: StreamName }),
      results: new DynamoResults(dynamodb, { table: resultsTable, version: 1 }),
      kept: new DynamoKeptEvents(dynamodb, { table: keptTable, version: 1 }),
      rows: (output) => all(readResults(dynamodb, { resultsTable, resultPartitions: 1 }, { version: 1, output })),
      keptEvents: (kind) => all(readKept(dynamodb, keptTable, { version: 1, kind })),
      createStream: () => whenActive(kinesis.send(new CreateStreamCommand({ StreamName, ShardCount: 2 }))),
      put: async (shard) => {
        const record = {
          StreamName,
          PartitionKey: 'key',
          ExplicitHashKey: await middleOf(shard),
          Data: Buffer.from('{}'),
        };
        return (await kinesis.send(new PutRecordCommand(record))).SequenceNumber as string;
      },
      split: async (shard) =>
        whenActive(
          kinesis.send(
            new SplitShardCommand({ StreamName, ShardToSplit: shard, NewStartingHashKey: await middleOf(shard) }),
          ),
        ),
      merge: (lower, upper) =>
        whenActive(
          kinesis.send(new MergeShardsCommand({ StreamName, ShardToMerge: lower, AdjacentShardToMerge: upper })),
        ),
    };
  };
  return { fresh, stop: services.stop };
}
