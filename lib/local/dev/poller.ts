import { GetRecordsCommand, GetShardIteratorCommand, type KinesisClient } from '@aws-sdk/client-kinesis';
import type { KinesisStreamBatchResponse, KinesisStreamEvent } from 'aws-lambda';
import pMap from 'p-map';
import { CONCURRENCY } from '../../aws/batches.ts';
import { listShards } from '../../aws/streams.ts';
import { MINUTE } from '../../core/time.ts';
import type { Checkpoints } from './directory.ts';
import { kinesisEvent } from './lambda.ts';

/** kinesalite limits a reply by count alone, so the count follows the size of the records. */
const BATCH_BYTES = 4 * 1024 * 1024;
const FIRST_LIMIT = 16;
const LARGEST_LIMIT = 250;
const ITERATOR_LIFE_MS = 4 * MINUTE;

export interface PollerOptions {
  kinesis: KinesisClient;
  streams: string[];
  /** Each version of a flow reads the streams from their start. */
  version: number;
  checkpoints: Checkpoints;
  deliver(event: KinesisStreamEvent): Promise<KinesisStreamBatchResponse>;
  stopping: AbortSignal;
}

class ShardReader {
  ended = false;
  private iterator: { token: string | undefined; expiresAt: number } | undefined;
  private limit = FIRST_LIMIT;
  private readonly key: string;

  constructor(
    private readonly options: PollerOptions,
    private readonly stream: string,
    private readonly shard: string,
  ) {
    this.key = `${options.version} ${stream} ${shard}`;
  }

  /** Delivers one batch, and tells whether more may be waiting. The position moves only past what was taken. */
  async poll(closed: boolean): Promise<boolean> {
    const { kinesis, checkpoints, deliver, stopping } = this.options;
    const { Records = [], NextShardIterator } = await kinesis.send(
      new GetRecordsCommand({ ShardIterator: await this.position(), Limit: this.limit }),
    );
    // The iterator stays after an empty reply: kinesalite's next one can skip a record that is being written.
    this.ended = closed && !Records.length;
    if (!Records.length || stopping.aborted) return false;
    const [failure] = (await deliver(kinesisEvent(this.stream, this.shard, Records))).batchItemFailures;
    const taken = failure ? Records.findIndex((one) => one.SequenceNumber === failure.itemIdentifier) : Records.length;
    if (taken > 0) await checkpoints.put(this.key, String(Records[taken - 1].SequenceNumber));
    this.iterator = failure ? undefined : { token: NextShardIterator, expiresAt: Date.now() + ITERATOR_LIFE_MS };
    const full = Records.length === this.limit;
    const bytes = Records.reduce((sum, { Data }) => sum + (Data?.length ?? 0), 1);
    this.limit = Math.min(LARGEST_LIMIT, Math.ceil((BATCH_BYTES * Records.length) / bytes));
    return full || failure !== undefined;
  }

  private async position(): Promise<string | undefined> {
    if (this.iterator && Date.now() < this.iterator.expiresAt) return this.iterator.token;
    const sequence = await this.options.checkpoints.get(this.key);
    const { ShardIterator } = await this.options.kinesis.send(
      new GetShardIteratorCommand({
        StreamName: this.stream,
        ShardId: this.shard,
        ShardIteratorType: sequence === undefined ? 'TRIM_HORIZON' : 'AFTER_SEQUENCE_NUMBER',
        StartingSequenceNumber: sequence,
      }),
    );
    this.iterator = { token: ShardIterator, expiresAt: Date.now() + ITERATOR_LIFE_MS };
    return ShardIterator;
  }
}

/** Stands in for Lambda's event source mapping, with no batching window. */
export class Poller {
  private readonly readers = new Map<string, ShardReader>();

  constructor(private readonly options: PollerOptions) {}

  /**
   * Reads every shard to its tip, a batch of each in turn. A failing shard holds up no other: its error is thrown
   * at the end, and the next call delivers its batch again.
   */
  async drain(): Promise<void> {
    const failures = new Map<ShardReader, unknown>();
    for (let more = true; more && !this.options.stopping.aborted; ) {
      const shards = (await this.shards()).filter(({ reader }) => !reader.ended && !failures.has(reader));
      const poll = ({ reader, closed }: (typeof shards)[number]): Promise<boolean> =>
        reader.poll(closed).catch((error: unknown) => {
          failures.set(reader, error);
          return false;
        });
      more = (await pMap(shards, poll, { concurrency: CONCURRENCY })).includes(true);
    }
    if (failures.size) throw [...failures.values()][0];
  }

  private async shards(): Promise<{ reader: ShardReader; closed: boolean }[]> {
    const byStream = this.options.streams.map(async (stream) =>
      (await listShards(this.options.kinesis, stream)).map(({ ShardId = '', SequenceNumberRange }) => {
        const key = `${stream} ${ShardId}`;
        const reader = this.readers.get(key) ?? new ShardReader(this.options, stream, ShardId);
        this.readers.set(key, reader);
        return { reader, closed: SequenceNumberRange?.EndingSequenceNumber !== undefined };
      }),
    );
    return (await Promise.all(byStream)).flat();
  }
}
