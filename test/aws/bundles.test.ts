import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { PutRecordCommand } from '@aws-sdk/client-kinesis';
import { EventBus } from 'aws-cdk-lib/aws-events';
import { beforeAll, describe, expect, test } from 'vitest';
import { writeBundle } from '../../infra/bundle.ts';
import { TidemarkFlow } from '../../infra/index.ts';
import { readKept } from '../../lib/aws/kept-events.ts';
import { readResults } from '../../lib/aws/result-reader.ts';
import { loadFlowSync } from '../../lib/flow/load.ts';
import { ensureTable } from '../../lib/local/dev/resources.ts';
import { collect, embeddedServices, kinesisEvent } from './embedded.ts';
import { listening, startFunction } from './sandbox.ts';
import { deployed, EVERY_NODE, newStack, scratch } from './synthesis.ts';

describe('what would be deployed', () => {
  const embedded = embeddedServices();
  const start = Math.floor(Date.now() / 60_000 - 10) * 60_000;
  let template: ReturnType<typeof deployed>;
  const run = (kind, permissions) => startFunction(embedded.services, template, kind, permissions);

  beforeAll(async () => {
    const stack = newStack({ bundle: true });
    new TidemarkFlow(stack, 'Flow', { flow: EVERY_NODE, shards: 2, notify: new EventBus(stack, 'Bus') });
    template = deployed(stack);
    for (const { id, ...table } of template.all('DynamoDB::Table')) {
      await ensureTable(embedded.dynamodb, { ...table, TableName: id });
    }
    for (const { id, ShardCount } of template.all('Kinesis::Stream')) await embedded.stream(ShardCount, id);
  });

  test('gives the right rows, from the bundles and within their roles', async () => {
    const [deployment] = template.deployments;
    const [guard, ingest, fire] = [await run('guard'), await run('ingest'), await run('fire')];
    const replies = [];
    const ResponseURL = await listening(async (request, response) => {
      replies.push((await json(request)).Status);
      response.end();
    });
    await guard.invoke({ RequestType: 'Create', ResponseURL });

    async function send(source, PartitionKey, data) {
      const StreamName = deployment.streams[source];
      const put = await embedded.kinesis.send(
        new PutRecordCommand({ StreamName, PartitionKey, Data: Buffer.from(data) }),
      );
      const mapping = template.all('Lambda::EventSourceMapping').find((m) => m.EventSourceArn.endsWith(StreamName));
      const event = kinesisEvent(mapping.EventSourceArn, put.ShardId, [[put.SequenceNumber, data]]);
      for (const _delivery of [1, 2]) expect(await ingest.invoke(event)).toEqual({ batchItemFailures: [] });
    }
    const order = (id, second, customer, product, price) =>
      send('orders', `${id}`, JSON.stringify({ id, ts: start + second * 1000, customer, product, price }));
    await order(2, 8, 'ann', 'pen', 0.2);
    await order(1, 1, 'ann', 'pen', 0.1);
    await order(3, 30, 'bob', 'ink', 0.25);
    await order(4, 61, 'ann', 'ink', 5);
    await send('payments', 'a', `${start + 40_000},3\n${start + 70_000},1`);
    await send('orders', 'a', 'secret, and no JSON');

    const fireUntil = (reached) =>
      expect.poll(async () => reached((await fire.invoke()).status), { timeout: 90_000, interval: 300 }).toBe(true);
    await fire.invoke();
    await fireUntil((status) => status.watermark > start + 300_000);
    await order(5, 2, 'cy', 'pen', 100);
    await fireUntil((status) => status.late > 0);

    const read = (output) => collect(readResults(embedded.dynamodb, deployment, { version: 1, output }));
    const seconds = ({ window }) => [(window.start - start) / 1000, (window.end - start) / 1000];
    const [best, visits, paid, spending] = await Promise.all(['best', 'visits', 'paid', 'spending'].map(read));
    expect(best.map((result) => [...seconds(result), result.row.product, result.row.total])).toEqual([
      [0, 60, 'pen', 0.3],
      [60, 120, 'ink', 5],
    ]);
    expect(visits.map((result) => [...seconds(result), result.row.customer, result.row.orders])).toEqual([
      [1, 18, 'ann', 2],
      [30, 40, 'bob', 1],
      [61, 71, 'ann', 1],
    ]);
    expect(paid).toMatchObject([{ row: { orders: { id: 3 }, payments: { order: 3 } } }]);
    expect(spending.map(({ row }) => row)).toEqual([
      { customer: 'bob', spent: 0.25 },
      { customer: 'ann', spent: 5.3 },
    ]);
    const rows = [...best, ...visits, ...paid, ...spending];
    expect(new Set(rows.map(({ firedBy }) => firedBy))).toEqual(new Set(['watermark']));
    expect(fire.seen.notifications.map(({ id }) => id)).toEqual(
      expect.arrayContaining(rows.map(({ id, step }) => `${id}-${step}`)),
    );

    const kept = async (kind) =>
      (await collect(readKept(embedded.dynamodb, deployment.keptTable, { version: 1, kind }))).map((e) => `${e.bytes}`);
    expect(await kept('rejected')).toEqual(['secret, and no JSON']);
    expect(new Set((await kept('late')).map((event) => JSON.parse(event).id))).toEqual(new Set([5]));

    await guard.invoke({ RequestType: 'Create', ResponseURL });
    expect(replies).toEqual(['SUCCESS', 'SUCCESS']);
    expect(ingest.seen.calls).toContainEqual(expect.stringContaining(`function:${template.lambda('fire').id}`));
    expect(ingest.seen.output + fire.seen.output).not.toMatch(/secret|"ann"/);
    const metrics = fire.seen.output.split('\n').find((line) => line.includes('_aws'));
    const alarm = template.all('CloudWatch::Alarm').find(({ MetricName }) => MetricName === 'Running');
    expect(JSON.parse(metrics)).toMatchObject({
      ...Object.fromEntries(alarm.Dimensions.map(({ Name, Value }) => [Name, Value])),
      Running: 1,
      _aws: { CloudWatchMetrics: [{ Namespace: alarm.Namespace }] },
    });
  });

  test.each(['dynamodb:UpdateItem', 'kinesis:ListShards'])('fails if the role lacks %s', async (action) => {
    const fewer = template.permissions(template.lambda('fire').Role).filter((allowed) => !allowed.startsWith(action));
    const fire = await run('fire', fewer);
    await expect(fire.invoke()).rejects.toThrow(`The fire role does not allow ${action}`);
  });
});

describe('a bundle holds only the libraries that it uses', () => {
  const WATCHED = /node_modules\/(?:@aws-sdk\/)?(client-[a-z]+|zod|yaml|esbuild|jsep|aws-cdk-lib|dynalite)\//;
  const librariesIn = (files) => [...new Set(files.flatMap((file) => WATCHED.exec(file)?.[1] ?? []))].sort();

  test.each([
    ['ingest', 'topicPublisher', ['client-dynamodb', 'client-lambda']],
    ['fire', undefined, ['client-dynamodb', 'client-kinesis', 'client-lambda']],
    ['fire', 'topicPublisher', ['client-dynamodb', 'client-kinesis', 'client-lambda', 'client-sns']],
  ])('%s, with publisher %s', (kind, publisher, libraries) => {
    expect(librariesIn(writeBundle(kind, { ...loadFlowSync(EVERY_NODE), publisher }, scratch()))).toEqual(libraries);
  });

  test('a process module without a default export is named', () => {
    const path = join(scratch(), 'empty.ts');
    writeFileSync(path, 'export const other = 1;');
    const contents = { plan: loadFlowSync(EVERY_NODE).plan, modulePaths: { spending: path } };
    expect(() => writeBundle('fire', contents, scratch())).toThrow(/empty\.ts.*"default"/);
  });
});
