// The client beside the least that the SDK must do, against the same embedded services.
import { paginateQuery } from '@aws-sdk/client-dynamodb';
import {
  CreateStreamCommand,
  GetRecordsCommand,
  GetShardIteratorCommand,
  ListShardsCommand,
  PutRecordsCommand,
  waitUntilStreamExists,
} from '@aws-sdk/client-kinesis';
import { DynamoResults } from '../../dist/lib/aws/results.js';
import { TIME_INDEX, timePartition } from '../../dist/lib/aws/tables.js';
import { Client } from '../../dist/lib/client/client.js';
import { programOf } from '../../dist/lib/flow/program.js';
import { fileChunks } from '../../dist/lib/local/file-chunks.js';
import { eventLines } from '../../dist/lib/local/file-events.js';
import { generate, inputFile } from '../support/files.mjs';
import { count, elapsedMs } from '../support/measure.mjs';
import { checkRows, ExpectedTotals } from '../support/rows.mjs';
import { bareServices, hashKeyOf, RESOURCES } from '../support/services.mjs';
import { BASE } from '../workloads/base.mjs';

const SHARDS = 4;
const ROUNDS = 3;
const { plan } = programOf({ name: 'bench', nodes: BASE.tumbling.nodes });

async function createStream(kinesis, StreamName) {
  await kinesis.send(new CreateStreamCommand({ StreamName, ShardCount: SHARDS }));
  await waitUntilStreamExists({ client: kinesis, minDelay: 0.1, maxDelay: 1, maxWaitTime: 60 }, { StreamName });
}

/** Each shard's records. */
async function readStream(kinesis, StreamName) {
  const { Shards } = await kinesis.send(new ListShardsCommand({ StreamName }));
  const read = async ({ ShardId }) => {
    const from = { StreamName, ShardId, ShardIteratorType: 'TRIM_HORIZON' };
    let { ShardIterator } = await kinesis.send(new GetShardIteratorCommand(from));
    for (const records = []; ; ) {
      const page = await kinesis.send(new GetRecordsCommand({ ShardIterator, Limit: 20 }));
      if (!page.Records.length) return records;
      records.push(...page.Records.map(({ Data }) => Buffer.from(Data)));
      ShardIterator = page.NextShardIterator;
    }
  };
  return Promise.all(Shards.map(read));
}

function checkSent(shards, lines) {
  const arrived = shards.map((records) =>
    records.flatMap((record) => `${record}`.trim().split('\n')).map((line) => JSON.parse(line)),
  );
  if (arrived.some((events) => events.some(({ id }, i) => id < events[i - 1]?.id)))
    throw new Error('WRONG: a shard is out of order');
  const expected = lines.map((line) => JSON.parse(line));
  checkRows(
    arrived.flat().sort((a, b) => a.id - b.id),
    expected,
    { ordered: true },
  );
}

/** The very records that the client made, ready packed. One a shard in each call keeps their order. */
async function putBare(kinesis, StreamName, shards) {
  for (let i = 0; shards.some((records) => records[i]); i++) {
    const Records = shards
      .map((records, shard) => ({ Data: records[i], PartitionKey: 'k', ExplicitHashKey: hashKeyOf(shard, SHARDS) }))
      .filter(({ Data }) => Data);
    await kinesis.send(new PutRecordsCommand({ StreamName, Records }));
  }
}

async function sendTimes(services, round, lines) {
  const { kinesis } = services;
  const [stream, bare] = [`own-${round}`, `bare-${round}`];
  for (const name of [stream, bare]) await createStream(kinesis, name);
  const client = new Client({ ...RESOURCES, plan, streams: { events: stream } }, services);
  const file = inputFile(BASE.tumbling, lines.length);
  const own = await elapsedMs(() => client.sendLines(eventLines(fileChunks(file), plan.nodes[0], file)));
  const shards = await readStream(kinesis, stream);
  checkSent(shards, lines);
  return { own, bare: await elapsedMs(() => putBare(kinesis, bare, shards)) };
}

async function queryTimes(services, rows) {
  const got = [];
  const own = await elapsedMs(async () => {
    for await (const { row } of new Client({ ...RESOURCES, plan }, services).query()) got.push(row);
  });
  checkRows(got, rows);
  const query = {
    TableName: RESOURCES.resultsTable,
    IndexName: TIME_INDEX.name,
    KeyConditionExpression: `${TIME_INDEX.partitionKey.name} = :partition`,
    ExpressionAttributeValues: { ':partition': { S: timePartition(plan.version, 'totals', 0) } },
  };
  let items = 0;
  const bare = await elapsedMs(async () => {
    for await (const page of paginateQuery({ client: services.dynamodb }, query)) items += page.Count;
  });
  if (items !== rows.length) throw new Error(`WRONG: the bare query found ${items} of ${rows.length} rows`);
  return { own, bare };
}

function resultOf(row) {
  const window = { start: Date.parse(row.windowStart), end: Date.parse(row.windowEnd) };
  const group = JSON.stringify([row.auction]);
  return { output: 'totals', time: window.end - 1, window, group, position: '', row, firedBy: 'watermark', step: 1 };
}

async function compared(amount, unit, measure) {
  const rounds = [];
  for (let round = 0; round < ROUNDS; round++) rounds.push(await measure(round));
  const [own, bare] = ['own', 'bare'].map((side) => (1000 * amount) / Math.min(...rounds.map((times) => times[side])));
  return `${(own / bare).toFixed(2)} of the bare service's rate; ${count(own)} ${unit}/s against ${count(bare)}`;
}

export async function* client({ scaled }) {
  const services = await bareServices();
  try {
    const lines = [...generate(BASE.tumbling.line, scaled(500_000))].flat();
    yield `send ${await compared(lines.length, 'events', (round) => sendTimes(services, round, lines))}`;
    const rows = new ExpectedTotals(2000).addLines(lines).rows();
    await new DynamoResults(services.dynamodb, { table: RESOURCES.resultsTable, version: plan.version }).write(
      rows.map(resultOf),
    );
    yield `query ${await compared(rows.length, 'rows', () => queryTimes(services, rows))}`;
  } finally {
    await services.stop();
  }
}
