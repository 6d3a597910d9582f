import {
  DescribeStreamSummaryCommand,
  GetRecordsCommand,
  GetShardIteratorCommand,
  ListShardsCommand,
} from '@aws-sdk/client-kinesis';
import { DEFAULT_STREAM_RETENTION_DAYS } from '../../aws/defaults.ts';
import { type ShardFeed, streamName } from './traffic.ts';

/** Answers the fire function's questions to Kinesis. They cost time, but no money. */
export class SimulatedStreams {
  constructor(
    private readonly feeds: ShardFeed[],
    private readonly createdAt: number,
  ) {}

  answer(command: object, now: number): object {
    if (command instanceof DescribeStreamSummaryCommand) {
      const RetentionPeriodHours = DEFAULT_STREAM_RETENTION_DAYS * 24;
      return { StreamDescriptionSummary: { StreamCreationTimestamp: new Date(this.createdAt), RetentionPeriodHours } };
    }
    if (command instanceof ListShardsCommand) {
      const feeds = this.feeds.filter(({ traffic }) => streamName(traffic.source) === command.input.StreamName);
      return { Shards: feeds.map(({ id }) => ({ ShardId: id })) };
    }
    if (command instanceof GetShardIteratorCommand) {
      const { StreamName, ShardId, StartingSequenceNumber = '' } = command.input;
      const feed = this.feeds.findIndex(
        ({ traffic, id }) => id === ShardId && streamName(traffic.source) === StreamName,
      );
      return { ShardIterator: `${feed} ${StartingSequenceNumber}` };
    }
    if (command instanceof GetRecordsCommand) {
      const iterator = command.input.ShardIterator as string;
      const [feed, sequence] = iterator.split(' ');
      const isWaiting = this.feeds[Number(feed)].hasRecordAfter(sequence || undefined, now);
      return { Records: isWaiting ? [{}] : [], NextShardIterator: iterator, MillisBehindLatest: 0 };
    }
    throw new RangeError(`Cannot simulate ${command.constructor.name}`);
  }
}
