import {
  GetRecordsCommand,
  GetShardIteratorCommand,
  ListShardsCommand,
  PutRecordCommand,
  SplitShardCommand,
} from '@aws-sdk/client-kinesis';
import { mockClient } from 'aws-sdk-client-mock';
import { afterEach, expect, test, vi } from 'vitest';
import { kinesisClient } from '../../lib/aws/clients.ts';
import { KinesisStreams } from '../../lib/aws/streams.ts';
import { awsError, embeddedServices, MOCKED } from './embedded.ts';

const embedded = embeddedServices();
const SHARD = 'shardId-000000000000';

afterEach(() => vi.useRealTimers());

/** A shard that answers the nth read from its start with `pageAt(n)`. */
function mocked(pageAt = () => ({})) {
  const client = kinesisClient(MOCKED);
  const mock = mockClient(client);
  mock.on(GetShardIteratorCommand).resolves({ ShardIterator: '0' });
  mock.on(GetRecordsCommand).callsFake(({ ShardIterator: n }) => ({
    Records: [],
    NextShardIterator: `${Number(n) + 1}`,
    MillisBehindLatest: 0,
    ...pageAt(Number(n)),
  }));
  const [errors, pauses] = [[], []];
  const streams = new KinesisStreams(
    client,
    { orders: 'stream' },
    { onProbeError: (error) => errors.push(error.name), pause: async (ms) => pauses.push(ms) },
  );
  const inputs = (command) => mock.commandCalls(command).map(({ args }) => args[0].input);
  return {
    mock,
    streams,
    errors,
    pauses,
    inputs,
    probe: (sequence, readUpTo = 0) => streams.probe('orders', SHARD, sequence, readUpTo),
  };
}

const behindUntil =
  (last, then = {}) =>
  (n) =>
    n < last ? { MillisBehindLatest: 1000 } : then;

test('on kinesalite, a shard goes from empty to waiting to ended', async () => {
  const StreamName = await embedded.stream();
  const streams = new KinesisStreams(embedded.kinesis, { orders: StreamName });
  const probe = (sequence, readUpTo = 0) => streams.probe('orders', SHARD, sequence, readUpTo);
  expect(await probe()).toBe('empty');
  const put = new PutRecordCommand({ StreamName, PartitionKey: 'a', Data: Buffer.from('{}') });
  const { SequenceNumber } = await embedded.kinesis.send(put);
  expect([await probe(), await probe(SequenceNumber)]).toEqual(['waiting', 'empty']);
  await embedded.kinesis.send(new SplitShardCommand({ StreamName, ShardToSplit: SHARD, NewStartingHashKey: '1000' }));
  await embedded.active(StreamName);
  expect([await probe(), await probe(SequenceNumber)]).toEqual(['waiting', 'ended']);
  const { createdAt, retentionMs } = await streams.describe('orders');
  expect([Math.abs(Date.now() - createdAt) < 600_000, retentionMs]).toEqual([true, 86_400_000]);
});

test('empty pages prove nothing while the reader is behind', async () => {
  const { probe, inputs, pauses } = mocked(behindUntil(5, { Records: [{ SequenceNumber: '100' }] }));
  expect(await probe('42')).toBe('waiting');
  expect(inputs(GetShardIteratorCommand)).toMatchObject([
    { ShardIteratorType: 'AFTER_SEQUENCE_NUMBER', StartingSequenceNumber: '42' },
  ]);
  expect(inputs(GetRecordsCommand).map(({ Limit }) => Limit)).toEqual([1, 1, 1, 1, 1, 1]);
  expect(pauses).toEqual([250, 250, 250, 250]);
});

test('a reply that does not say how far behind it is proves nothing', async () => {
  expect(await mocked(() => ({ MillisBehindLatest: undefined })).probe()).toBe('unknown');
});

test('a shard ends when it gives no further iterator', async () => {
  expect(await mocked(behindUntil(3, { NextShardIterator: null })).probe()).toBe('ended');
});

test.each(['ProvisionedThroughputExceededException', 'ExpiredIteratorException', 'TimeoutError', 'KMSAccessDenied'])(
  '%s means unknown, and is reported',
  async (name) => {
    for (const command of [GetRecordsCommand, GetShardIteratorCommand]) {
      const { mock, probe, errors } = mocked();
      mock.on(command).rejects(awsError(name));
      expect([await probe(), errors]).toEqual(['unknown', [name]]);
    }
  },
);

test('days of silence are crossed over several probes, and only once', async () => {
  const { probe, inputs } = mocked(behindUntil(45));
  expect([await probe(), await probe(), await probe(), await probe()]).toEqual([
    'unknown',
    'unknown',
    'empty',
    'empty',
  ]);
  expect(inputs(GetShardIteratorCommand)).toMatchObject([{ ShardIteratorType: 'TRIM_HORIZON' }]);
  expect(inputs(GetRecordsCommand)).toHaveLength(49);
});

test('a cold probe skips to shortly before the time that is known to be read, and ignores what was read', async () => {
  const readUpTo = Date.now() - 60_000;
  const shardWith = (SequenceNumber) => {
    const shard = mocked((n) =>
      n < 1000 ? { MillisBehindLatest: 86_400_000 } : n === 1000 && { Records: [{ SequenceNumber }] },
    );
    shard.mock.on(GetShardIteratorCommand, { ShardIteratorType: 'AT_TIMESTAMP' }).resolves({ ShardIterator: '1000' });
    return shard;
  };
  const [read, unread] = [shardWith('9'), shardWith('100')];
  expect([await read.probe('42', readUpTo), await unread.probe('42', readUpTo)]).toEqual(['empty', 'waiting']);
  expect(read.inputs(GetShardIteratorCommand)[1].Timestamp).toEqual(new Date(readUpTo - 600_000));
  expect(await shardWith('9').probe('42', readUpTo - 2 * 86_400_000)).toBe('unknown');
});

test('a record that was found keeps waiting until the position passes it', async () => {
  const { probe } = mocked((n) => (n === 3 ? { Records: [{ SequenceNumber: '100' }] } : behindUntil(3)(n)));
  expect([await probe('1'), await probe('1')]).toEqual(['waiting', 'waiting']);
});

test('a probe starts afresh from another position, or when its iterator would have expired', async () => {
  vi.useFakeTimers({ toFake: ['Date'] });
  const { probe, inputs } = mocked(behindUntil(1));
  await probe('2');
  await probe('1');
  vi.setSystemTime(Date.now() + 300_000);
  await probe('1');
  expect(inputs(GetShardIteratorCommand).map((input) => input.StartingSequenceNumber)).toEqual(['2', '1', '1']);
});

test('shards are listed page by page, with the stream named only once', async () => {
  const { mock, streams, inputs } = mocked();
  mock
    .on(ListShardsCommand)
    .resolvesOnce({ Shards: [{ ShardId: 'a', SequenceNumberRange: { EndingSequenceNumber: '9' } }], NextToken: 'x' })
    .resolvesOnce({ Shards: [], NextToken: 'y' })
    .resolvesOnce({ Shards: [{ ShardId: 'c', ParentShardId: 'a', AdjacentParentShardId: 'b' }] });
  expect(await streams.shards('orders')).toEqual([
    { id: 'a', closed: true, parents: [] },
    { id: 'c', closed: false, parents: ['a', 'b'] },
  ]);
  expect(inputs(ListShardsCommand)).toEqual([{ StreamName: 'stream' }, { NextToken: 'x' }, { NextToken: 'y' }]);
});

test('a probe from a record that has left the stream starts at the oldest one', async () => {
  const { mock, probe } = mocked(() => ({ Records: [{ SequenceNumber: '9' }] }));
  mock
    .on(GetShardIteratorCommand, { ShardIteratorType: 'AFTER_SEQUENCE_NUMBER' })
    .rejects(awsError('InvalidArgumentException'));
  expect(await probe('5')).toBe('waiting');
});
