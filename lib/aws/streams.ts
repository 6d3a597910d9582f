import { setTimeout as sleep } from 'node:timers/promises';
import {
  DescribeStreamSummaryCommand,
  GetRecordsCommand,
  GetShardIteratorCommand,
  type KinesisClient,
  ListShardsCommand,
  type Shard,
} from '@aws-sdk/client-kinesis';
import { HOUR, MINUTE } from '../core/time.ts';
import type { Probe, ShardListing, Streams } from '../protocol/ports.ts';

/** A probe that has not reached the shard's tip by then answers `unknown`, and the next one goes on from there. */
const MAX_PAGES = 20;
/** A shard allows five reads a second, and Lambda's poller needs some of them. */
const PAGE_PAUSE_MS = 250;
/** A closed shard can answer "0 ms behind" once before it admits that it has ended. */
const PAGES_AT_TIP = 2;
/** Iterators last five minutes. */
const BOOKMARK_LIFE_MS = 4 * MINUTE;

/** Kinesis showed nothing between `sequence` and `iterator`. */
interface Bookmark {
  sequence: string | undefined;
  iterator: string;
  expiresAt: number;
}

export interface StreamsOptions {
  /** Told why a probe answered `unknown`. */
  onProbeError?(error: unknown, source: string, shard: string): void;
  pause?(ms: number): Promise<unknown>;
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
  /** Crossing days of silence takes many empty pages, so it is not begun again at each probe. */
  private readonly bookmarks = new Map<string, Bookmark>();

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

  async probe(source: string, shard: string, sequence: string | undefined): Promise<Probe> {
    try {
      return await this.walk(source, shard, sequence);
    } catch (error) {
      this.options.onProbeError?.(error, source, shard);
      return 'unknown';
    }
  }

  private async walk(source: string, shard: string, sequence: string | undefined): Promise<Probe> {
    const key = `${shard} ${source}`;
    const bookmark = this.bookmarks.get(key);
    const resumed = bookmark !== undefined && bookmark.sequence === sequence && Date.now() < bookmark.expiresAt;
    if (!resumed) this.bookmarks.delete(key);
    let iterator = resumed ? bookmark.iterator : await this.iteratorAfter(source, shard, sequence);
    let farFromStart = resumed;
    for (let pages = 0, atTip = 0; pages < MAX_PAGES; pages++) {
      if (pages >= PAGES_AT_TIP) await (this.options.pause ?? sleep)(PAGE_PAUSE_MS);
      const page = await this.client.send(new GetRecordsCommand({ ShardIterator: iterator, Limit: 1 }));
      if (page.Records?.length) return 'waiting';
      if (!page.NextShardIterator) {
        this.bookmarks.delete(key);
        return 'ended';
      }
      iterator = page.NextShardIterator;
      atTip = page.MillisBehindLatest === 0 ? atTip + 1 : 0;
      farFromStart ||= atTip === 0;
      if (farFromStart) this.bookmarks.set(key, { sequence, iterator, expiresAt: Date.now() + BOOKMARK_LIFE_MS });
      if (atTip === PAGES_AT_TIP) return 'empty';
    }
    return 'unknown';
  }

  private async iteratorAfter(source: string, shard: string, sequence: string | undefined): Promise<string> {
    const { ShardIterator } = await this.client.send(
      new GetShardIteratorCommand({
        StreamName: this.streams[source],
        ShardId: shard,
        ShardIteratorType: sequence === undefined ? 'TRIM_HORIZON' : 'AFTER_SEQUENCE_NUMBER',
        StartingSequenceNumber: sequence,
      }),
    );
    return ShardIterator as string;
  }
}
