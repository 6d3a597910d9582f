import {
  DescribeStreamSummaryCommand,
  type KinesisClient,
  ListShardsCommand,
  type Shard,
} from '@aws-sdk/client-kinesis';
import { HOUR } from '../core/time.ts';
import type { Probe, ShardListing, Streams } from '../protocol/ports.ts';
import { type Pause, ShardProber } from './shard-prober.ts';

export interface StreamsOptions {
  /** Told why a probe answered `unknown`. */
  onProbeError?(error: unknown, source: string, shard: string): void;
  pause?: Pause;
}

export async function listShards(client: KinesisClient, stream: string): Promise<Shard[]> {
  const shards: Shard[] = [];
  let NextToken: string | undefined;
  do {
    const page = await client.send(new ListShardsCommand(NextToken ? { NextToken } : { StreamName: stream }));
    shards.push(...(page.Shards ?? []));
    NextToken = page.NextToken;
  } while (NextToken);
  return shards;
}

export class KinesisStreams implements Streams {
  private readonly probers = new Map<string, ShardProber>();

  /** `streams` has the stream's name for each source. */
  constructor(
    private readonly client: KinesisClient,
    private readonly streams: Record<string, string>,
    private readonly options: StreamsOptions = {},
  ) {}

  async describe(source: string): Promise<{ createdAt: number; retentionMs: number }> {
    const reply = await this.client.send(new DescribeStreamSummaryCommand({ StreamName: this.streams[source] }));
    const summary = reply.StreamDescriptionSummary;
    return {
      createdAt: Number(summary?.StreamCreationTimestamp),
      retentionMs: Number(summary?.RetentionPeriodHours) * HOUR,
    };
  }

  async shards(source: string): Promise<ShardListing[]> {
    return (await listShards(this.client, this.streams[source])).map((shard) => ({
      id: shard.ShardId as string,
      closed: Boolean(shard.SequenceNumberRange?.EndingSequenceNumber),
      parents: [shard.ParentShardId, shard.AdjacentParentShardId].filter((id): id is string => Boolean(id)),
    }));
  }

  async probe(source: string, shard: string, sequence: string | undefined, readUpTo: number): Promise<Probe> {
    const key = `${shard} ${source}`;
    const prober =
      this.probers.get(key) ?? new ShardProber(this.client, this.streams[source], shard, this.options.pause);
    this.probers.set(key, prober);
    try {
      const found = await prober.probe(sequence, readUpTo);
      if (found === 'ended') this.probers.delete(key);
      return found;
    } catch (error) {
      this.options.onProbeError?.(error, source, shard);
      return 'unknown';
    }
  }
}
