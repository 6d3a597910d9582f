import { ScanCommand } from '@aws-sdk/client-dynamodb';
import { CreateStreamCommand, DescribeStreamSummaryCommand } from '@aws-sdk/client-kinesis';
import { afterAll, beforeAll, vi } from 'vitest';
import { dynamoClient, kinesisClient } from '../../lib/aws/clients.ts';
import { tableDefinition } from '../../lib/aws/tables.ts';
import { ensureTable } from '../../lib/local/dev/resources.ts';
import { startServices } from '../../lib/local/dev/services.ts';

export const LOCAL = {
  region: 'us-east-1',
  credentials: { accessKeyId: 'test', secretAccessKey: 'test' },
  timeoutMs: 60_000,
};

/** For clients that aws-sdk-client-mock answers. */
export const MOCKED = { ...LOCAL, endpoint: 'http://127.0.0.1:1' };

/** Runs kinesalite and dynalite for the tests of one file. */
export function embeddedServices() {
  let made = 0;
  const embedded = {
    services: undefined,
    dynamodb: undefined,
    kinesis: undefined,
    async table(shape) {
      const name = `table-${++made}`;
      await ensureTable(embedded.dynamodb, tableDefinition(shape, name));
      return name;
    },
    async stream(ShardCount = 1, StreamName = `stream-${++made}`) {
      await embedded.kinesis.send(new CreateStreamCommand({ StreamName, ShardCount }));
      await embedded.active(StreamName);
      return StreamName;
    },
    async active(StreamName) {
      const describe = () => embedded.kinesis.send(new DescribeStreamSummaryCommand({ StreamName }));
      await vi.waitUntil(async () => (await describe()).StreamDescriptionSummary.StreamStatus === 'ACTIVE', 60_000);
    },
    async scan(TableName) {
      return (await embedded.dynamodb.send(new ScanCommand({ TableName }))).Items;
    },
  };
  beforeAll(async () => {
    embedded.services = await startServices();
    embedded.dynamodb = dynamoClient({ ...LOCAL, endpoint: embedded.services.dynamodb });
    embedded.kinesis = kinesisClient({ ...LOCAL, endpoint: embedded.services.kinesis });
  });
  afterAll(() => embedded.services.stop());
  return embedded;
}

export async function collect(iterable) {
  const items = [];
  for await (const item of iterable) items.push(item);
  return items;
}

export const awsError = (name, message = name) => Object.assign(new Error(message), { name });

export function resultRow(fields = {}) {
  const start = fields.start ?? 0;
  return {
    output: 'sales',
    time: start + 59_999,
    window: { start, end: start + 60_000 },
    group: '["desk"]',
    position: '',
    row: { total: 1 },
    firedBy: 'watermark',
    partial: false,
    step: 1,
    replaceable: false,
    ...fields,
  };
}

/** What Lambda passes for records given as `[sequence, data]`. */
export function kinesisEvent(eventSourceARN, shard, records, arrival = Date.now()) {
  return {
    Records: records.map(([sequenceNumber, data]) => ({
      eventID: `${shard}:${sequenceNumber}`,
      eventSourceARN,
      kinesis: {
        sequenceNumber,
        approximateArrivalTimestamp: arrival / 1000,
        data: Buffer.from(data).toString('base64'),
      },
    })),
  };
}
