import { setTimeout as sleep } from 'node:timers/promises';
import {
  GetRecordsCommand,
  GetShardIteratorCommand,
  type GetShardIteratorInput,
  type KinesisClient,
} from '@aws-sdk/client-kinesis';
import { MINUTE } from '../core/time.ts';
import type { Probe } from '../protocol/ports.ts';
import { isAwsError } from './clients.ts';

/** A probe that has not reached the shard's tip by then answers `unknown`, and the next one goes on from there. */
const MAX_PAGES = 20;
/** A shard allows five reads a second, and Lambda's poller needs some of them. */
const PAGE_PAUSE_MS = 250;
/** A closed shard can answer "0 ms behind" once before it admits that it has ended. */
const PAGES_AT_TIP = 2;
/** Iterators last five minutes. */
const BOOKMARK_LIFE_MS = 4 * MINUTE;
/** Arrival times are not promised to be accurate or in order. */
const ARRIVAL_MARGIN_MS = 10 * MINUTE;

export type Pause = (ms: number) => Promise<unknown>;

/** Nothing unread lies between `sequence` and `iterator`. */
interface Bookmark {
  sequence: string | undefined;
  iterator: string;
  expiresAt: number;
}

/** Looks for an unread record in one shard. Days of silence are many empty pages, so it avoids crossing them twice. */
export class ShardProber {
  private bookmark: Bookmark | undefined;

  constructor(
    private readonly client: KinesisClient,
    private readonly stream: string,
    private readonly shard: string,
    private readonly pause: Pause = sleep,
  ) {}

  /** Throws if Kinesis does. */
  async probe(sequence: string | undefined, readUpTo: number): Promise<Probe> {
    const { bookmark } = this;
    if (bookmark && (bookmark.sequence !== sequence || Date.now() >= bookmark.expiresAt)) this.bookmark = undefined;
    let iterator = this.bookmark?.iterator ?? (await this.iteratorAfter(sequence));
    const skipTo = Math.min(readUpTo, Date.now()) - ARRIVAL_MARGIN_MS;
    for (let pages = 0, atTip = 0; pages < MAX_PAGES; pages++) {
      if (pages >= PAGES_AT_TIP) await this.pause(PAGE_PAUSE_MS);
      const page = await this.client.send(new GetRecordsCommand({ ShardIterator: iterator, Limit: 1 }));
      const { Records = [], MillisBehindLatest: behind, NextShardIterator: next } = page;
      if (Records.some(({ SequenceNumber }) => isPast(SequenceNumber as string, sequence))) return 'waiting';
      if (!next) return 'ended';
      const skips = pages === 0 && Date.now() - (behind ?? 0) < skipTo;
      iterator = skips
        ? await this.iteratorAt({ ShardIteratorType: 'AT_TIMESTAMP', Timestamp: new Date(skipTo) })
        : next;
      atTip = behind === 0 ? atTip + 1 : 0;
      // A position that is at the tip already is cheap to start from, and exact.
      if (this.bookmark || !atTip) this.bookmark = { sequence, iterator, expiresAt: Date.now() + BOOKMARK_LIFE_MS };
      if (atTip === PAGES_AT_TIP) return 'empty';
    }
    return 'unknown';
  }

  private async iteratorAfter(sequence: string | undefined): Promise<string> {
    try {
      return await this.iteratorAt(positionAfter(sequence));
    } catch (error) {
      // The record may have left the stream, and then all that the shard holds comes after it.
      if (sequence === undefined || !isAwsError(error, 'InvalidArgumentException')) throw error;
      return this.iteratorAt(positionAfter(undefined));
    }
  }

  private async iteratorAt(position: Position): Promise<string> {
    const command = new GetShardIteratorCommand({ StreamName: this.stream, ShardId: this.shard, ...position });
    return (await this.client.send(command)).ShardIterator as string;
  }
}

type Position = Omit<GetShardIteratorInput, 'ShardId'>;

function positionAfter(sequence: string | undefined): Position {
  if (sequence === undefined) return { ShardIteratorType: 'TRIM_HORIZON' };
  return { ShardIteratorType: 'AFTER_SEQUENCE_NUMBER', StartingSequenceNumber: sequence };
}

/** A skip by time can land before records that have been read. */
function isPast(record: string, sequence: string | undefined): boolean {
  return sequence === undefined || BigInt(record) > BigInt(sequence);
}
