import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { request } from 'node:http';
import { connect as connectSocket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { CreateTableCommand, DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { CreateStreamCommand, PutRecordCommand } from '@aws-sdk/client-kinesis';
import dynalite from 'dynalite';
import kinesalite from 'kinesalite';
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { STATE_TABLE, tableDefinition } from '../../lib/aws/tables.ts';
import { devClients } from '../../lib/client/connect.ts';
import { DAY } from '../../lib/core/time.ts';
import { programOf } from '../../lib/flow/program.ts';
import { type Dev, type DevOptions, startDev } from '../../lib/local/dev/index.ts';
import { Poller } from '../../lib/local/dev/poller.ts';
import { ensureStream } from '../../lib/local/dev/resources.ts';
import { startServices } from '../../lib/local/dev/services.ts';
import { collect, eventually } from '../cli/tidemark.ts';
import { CSV_SOURCE, totalsFlow } from '../client/flows.ts';

let dir: string;
let dev: Dev;

async function restart(flow: object, options: DevOptions = { dir }) {
  await dev?.stop();
  dev = await startDev(programOf(flow), options);
}

async function expectTotals(expected: number[], version?: number) {
  await eventually(async () => {
    await dev.settled();
    expect((await collect(dev.client.query({ version }))).map(({ row }) => row.total)).toEqual(expected);
  });
}

const at = (...seconds: number[]) => seconds.map((second) => ({ ts: second * 1000, k: 'a', v: second }));

beforeEach(() => {
  dir = mkdtempSync(join(tmpdir(), 'tidemark-test-'));
});
afterEach(async () => {
  await dev?.stop();
  vi.useRealTimers();
  vi.restoreAllMocks();
  rmSync(dir, { recursive: true });
});

describe('a directory', () => {
  const wider = { window: { type: 'tumbling', size: '20s' } };

  test('refuses an incompatible change, rereads for a new version, and can go back', async () => {
    await restart(totalsFlow());
    await dev.client.send(at(1, 12));
    await expectTotals([1, 12]);

    await expect(restart(totalsFlow({ totals: wider }))).rejects.toThrow(/"totals".*window\.size.*version/s);
    await restart(totalsFlow({ source: { idle: { after: '100ms' } } }));
    await dev.client.send(at(13));
    await expectTotals([1, 25]);

    await restart(totalsFlow({ totals: wider, version: 2 }));
    await dev.client.send(at(14));
    await expectTotals([40]);
    await expectTotals([1, 25], 1);

    await restart(totalsFlow());
    await expectTotals([1, 39]);
  });

  test('still has its state and its events months later', async () => {
    await restart(totalsFlow());
    await dev.client.send(at(1, 12));
    await expectTotals([1, 12]);
    await dev.stop();
    vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 90 * DAY, shouldAdvanceTime: true });
    await restart(totalsFlow());
    await dev.client.send(at(13));
    await expectTotals([1, 25]);
    await restart(totalsFlow({ totals: wider, version: 2 }));
    await expectTotals([26]);
    expect(await collect(dev.client.query())).toMatchObject([{ partial: false }]);
  });

  test('opens after its services were stopped half way through creating', async () => {
    vi.useFakeTimers({ toFake: ['setTimeout'] });
    const servers = [kinesalite({ path: join(dir, 'kinesis') }), dynalite({ path: join(dir, 'dynamodb') })];
    await Promise.all(servers.map((server) => once(server.listen(0, '127.0.0.1'), 'listening')));
    const [kinesis, dynamodb] = servers.map(
      (server) => `http://127.0.0.1:${(server.address() as { port: number }).port}`,
    );
    const aws = devClients({ kinesis, dynamodb });
    await aws.kinesis.send(new CreateStreamCommand({ StreamName: 'tidemark-events', ShardCount: 1 }));
    await aws.dynamodb.send(new CreateTableCommand(tableDefinition(STATE_TABLE, 'tidemark-state')));
    vi.useRealTimers();
    await Promise.all(servers.map((server) => new Promise((resolve) => server.close(resolve))));

    await restart(totalsFlow());
    await dev.client.send(at(1, 12));
    await expectTotals([1, 12]);
  });

  test('says that an existing stream keeps its shards', async () => {
    await restart(totalsFlow(), { dir, shards: 2 });
    const onProblem = vi.fn();
    await restart(totalsFlow(), { dir, shards: 3, onProblem });
    expect(onProblem).toHaveBeenCalledWith('Stream tidemark-events exists already and keeps its shard count, 2.');
  });
});

test('a batch is retried until it is stored, and the failure is told once', async () => {
  const onProblem = vi.fn();
  await restart(totalsFlow(), { onProblem });
  const send = DynamoDBClient.prototype.send;
  const outage = vi.spyOn(DynamoDBClient.prototype, 'send').mockRejectedValue(new Error('disk full'));
  await dev.client.send(at(1, 12));
  for (const _ of [1, 2]) await expect(dev.settled()).rejects.toThrow('disk full');
  outage.mockImplementation(send);
  await eventually(async () => expect((await dev.client.status()).events).toBe(2));
  await expectTotals([1, 12]);
  expect(onProblem.mock.calls).toEqual([[expect.stringContaining('disk full')]]);
});

test('the poller resumes at the record that a handler names', async () => {
  const services = await startServices();
  const { kinesis } = devClients(services);
  await ensureStream(kinesis, 'stream', 1);
  for (const text of 'abc')
    await kinesis.send(new PutRecordCommand({ StreamName: 'stream', PartitionKey: text, Data: Buffer.from(text) }));
  const batches: string[] = [];
  const sequences = new Map<string, string>();
  await new Poller({
    kinesis,
    streams: ['stream'],
    version: 1,
    stopping: new AbortController().signal,
    checkpoints: { get: async (key) => sequences.get(key), put: async (key, value) => void sequences.set(key, value) },
    async deliver({ Records }) {
      batches.push(Records.map(({ kinesis }) => atob(kinesis.data)).join(''));
      return {
        batchItemFailures: Records.slice(1, 2).map(({ kinesis }) => ({ itemIdentifier: kinesis.sequenceNumber })),
      };
    },
  }).drain();
  await services.stop();
  expect(batches).toEqual(['abc', 'bc', 'c']);
});

describe('an unreadable first line takes no good one with it', () => {
  test.each([
    ['an open array', {}, '[{"ts":1000,"k":"a","v":1}', '{"ts":2000,"k":"a","v":2}'],
    ['a trailing comma', {}, '{"ts":1000,"k":"a","v":1},', '{"ts":2000,"k":"a","v":2}'],
    ['the mark of gzip', CSV_SOURCE, Uint8Array.of(0x1f, 0x8b), '2000,a,2'],
    ['the mark of UTF-16', {}, Uint8Array.of(0xff, 0xfe), '{"ts":2000,"k":"a","v":2}'],
    ['an open quote', CSV_SOURCE, '1000,"a,1', '2000,"a",2'],
  ])('%s', async (_, source, bad, good) => {
    await restart(totalsFlow({ source: { ...source, idle: { after: '100ms' } } }), {});
    await dev.client.send([bad, good]);
    await expectTotals([2]);
    expect((await collect(dev.client.rejected())).map(({ bytes }) => Buffer.from(bytes))).toEqual([Buffer.from(bad)]);
  });
});

test('events reach a source with its own encoding, or one that reads CloudWatch Logs', async () => {
  const idle = { after: '100ms' };
  await restart(totalsFlow({ source: { idle, encoding: 'windows-1252' } }), {});
  await dev.client.send([{ ts: 0, k: 'café', v: 1 }]);
  await expectTotals([1]);
  expect(await dev.client.latest()).toMatchObject([{ row: { k: 'café' } }]);

  const time = { field: 'timestamp', outOfOrderness: '0s' };
  await restart(totalsFlow({ source: { idle, time, format: 'cloudwatchLogs' } }), {});
  await dev.client.send([
    { timestamp: 1, message: '{"k":"a","v":1}' },
    { timestamp: 2, k: 'a', v: 2 },
  ]);
  await expectTotals([3]);
});

describe('the services', () => {
  test('refuse a web page, and outlive a client that hangs up', async () => {
    await restart(totalsFlow(), {});
    for (const url of [dev.ready.kinesis, dev.ready.dynamodb]) {
      const [response] = await once(
        request(url, { method: 'POST', headers: { origin: 'https://example.com' } }).end(),
        'response',
      );
      expect(response.resume().statusCode).toBe(403);
      const socket = connectSocket(Number(new URL(url).port), '127.0.0.1');
      await once(socket.end('POST / HTTP/1.1\r\nHost: localhost\r\nContent-Length: 100\r\n\r\n{').resume(), 'close');
    }
    await dev.client.send(at(1, 12));
    await expectTotals([1, 12]);
  });

  test('name a port that is taken, and leave the directory free', async () => {
    const taken = await startServices();
    const dynamodbPort = Number(new URL(taken.kinesis).port);
    await expect(restart(totalsFlow(), { dir, dynamodbPort })).rejects.toThrow(`Port ${dynamodbPort} is in use`);
    await taken.stop();
    await restart(totalsFlow(), { dir, dynamodbPort });
    expect(dev.ready.dynamodb).toBe(taken.kinesis);
  });
});
