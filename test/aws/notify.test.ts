import { EventBridgeClient, PutEventsCommand } from '@aws-sdk/client-eventbridge';
import { PublishBatchCommand, SNSClient } from '@aws-sdk/client-sns';
import { mockClient } from 'aws-sdk-client-mock';
import { describe, expect, test } from 'vitest';
import { clientConfig } from '../../lib/aws/clients.ts';
import { eventBusPublisher } from '../../lib/aws/event-bus-publisher.ts';
import { notifier } from '../../lib/aws/notify.ts';
import { topicPublisher } from '../../lib/aws/topic-publisher.ts';
import { parseJson } from '../../lib/core/json.ts';
import { MOCKED, resultRow } from './embedded.ts';

const written = (sk, fields) => ({ row: resultRow(fields), key: { pk: 'p', sk: `${sk}` } });

/** Each makes a publisher whose service takes an entry if `accept` says so, and answers HTTP 200 either way. */
const targets = {
  EventBridge(accept) {
    const client = new EventBridgeClient(clientConfig(MOCKED));
    const mock = mockClient(client);
    mock.on(PutEventsCommand).callsFake(({ Entries }) => {
      const replies = Entries.map(({ Detail }, i) => (accept(Detail, i) ? { EventId: 'id' } : { ErrorCode: 'Busy' }));
      return { Entries: replies, FailedEntryCount: replies.filter((reply) => reply.ErrorCode).length };
    });
    return { mock, publish: eventBusPublisher('arn:bus', client) };
  },
  SNS(accept, topic = 'arn:topic') {
    const client = new SNSClient(clientConfig(MOCKED));
    const mock = mockClient(client);
    mock.on(PublishBatchCommand).callsFake(({ PublishBatchRequestEntries: entries }) => ({
      Failed: entries.filter(({ Message }, i) => !accept(Message, i)).map(({ Id }) => ({ Id, Code: 'Busy' })),
    }));
    return { mock, publish: topicPublisher(topic, client) };
  },
};

function notifying(target, accept = () => true, ...rest) {
  const received = [];
  const { mock, publish } = targets[target]((body, i) => accept(i) && received.push(parseJson(body)), ...rest);
  const batches = () => mock.calls().map(({ args: [{ input }] }) => input.Entries ?? input.PublishBatchRequestEntries);
  return { received, batches, notify: notifier({ name: 'shop', version: 2 }, 'results', publish) };
}

describe.each(Object.keys(targets))('%s', (target) => {
  test('a row is sent with exact numbers and its cause', async () => {
    const { notify, received } = notifying(target);
    await notify([written('s', { row: { total: 2n ** 64n + 1n }, firedBy: 'idle', step: 4 })]);
    expect(received).toEqual([
      {
        id: `${received[0].rowId}-4`,
        rowId: expect.stringMatching(/^[0-9a-f]{32}$/),
        step: 4,
        flow: 'shop',
        version: 2,
        output: 'sales',
        firedBy: 'idle',
        partial: false,
        withdrawn: false,
        table: 'results',
        key: { pk: 'p', sk: 's' },
        row: { total: 2n ** 64n + 1n },
      },
    ]);
  });

  test('a repeat has the same id, and a withdrawal has a new id for the same row', async () => {
    const { notify, received } = notifying(target);
    for (const fields of [{}, {}, { step: 2, row: undefined }]) await notify([written('s', fields)]);
    const [first, repeat, withdrawal] = received;
    expect(repeat).toEqual(first);
    expect(withdrawal).toMatchObject({ rowId: first.rowId, withdrawn: true });
    expect([withdrawal.id === first.id, 'row' in withdrawal]).toEqual([false, false]);
  });

  test('only the entries that failed are sent again', async () => {
    const { notify, received, batches } = notifying(target, (i) => i % 2 === 0);
    await notify(Array.from({ length: 25 }, (_, i) => written(i)));
    expect([received.length, new Set(received.map(({ id }) => id)).size]).toEqual([25, 25]);
    expect(Math.max(...batches().map((batch) => batch.length))).toBe(10);
  });

  test('entries that keep failing fail the step', async () => {
    await expect(notifying(target, () => false).notify([written(1)])).rejects.toThrow(`${target} answered Busy`);
  });

  test('calls stay under 256 KiB, and a larger row goes by reference', async () => {
    const { notify, received, batches } = notifying(target);
    await notify([40_000, 40_000, 40_000, 90_000].map((n, i) => written(i, { row: { text: '€'.repeat(n) } })));
    for (const batch of batches()) expect(Buffer.byteLength(JSON.stringify(batch))).toBeLessThan(256 * 1024);
    expect(received.filter((message) => !message.row)).toMatchObject([{ withdrawn: false, key: { sk: '3' } }]);
    expect(received).toHaveLength(4);
  });
});

test("a FIFO topic gets each row's changes in one group, without repeats", async () => {
  const { notify, received, batches } = notifying('SNS', () => true, 'arn:topic.fifo');
  await notify([written(1)]);
  expect(batches()).toMatchObject([[{ MessageGroupId: received[0].rowId, MessageDeduplicationId: received[0].id }]]);
});
