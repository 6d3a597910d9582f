import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { MergeShardsCommand, SplitShardCommand } from '@aws-sdk/client-kinesis';
import fc from 'fast-check';
import { afterAll, expect, test, vi } from 'vitest';
import { listShards } from '../../lib/aws/streams.ts';
import { devClients } from '../../lib/client/connect.ts';
import { connect } from '../../lib/client/index.ts';
import { collect, eventually, jsonLines, Workspace } from '../cli/tidemark.ts';
import { totalsFlow } from '../client/flows.ts';
import { difference, parseLines } from '../conformance/rows.ts';

const work = new Workspace();
afterAll(() => work.remove());

const PORTIONS = 6;
const shardId = (n: number) => `shardId-${String(n).padStart(12, '0')}`;

test('random kills, a split and a merge leave the rows of a file run', async () => {
  const window = { type: 'rolling', size: '20s', every: '10s' };
  const aggregates = { total: { sum: 'v' }, n: { count: '*' } };
  work.write(
    'flow.json',
    totalsFlow({ source: { time: { field: 'ts', outOfOrderness: '5s' } }, totals: { window, aggregates } }),
  );
  const random = fc.sample(fc.noBias(fc.nat(4999)), { seed: 4, numRuns: 3000 });
  const events = random.map((r, i) => ({ ts: 100_000 + i * 50 - r, k: `k${r % 7}`, v: r }));
  const expected = parseLines(
    (await work.run(['run', 'flow.json', work.write('all.jsonl', jsonLines(events))])).stdout,
  );
  const args = ['flow.json', '--shards', '2', '--dir', 'data'];

  const creating = work.start(['dev', ...args]);
  await vi.waitUntil(() => existsSync(join(work.dir, 'data', 'dynamodb')), { timeout: 60_000, interval: 2 });
  await sleep(random[0] % 150);
  await creating.kill();

  for (let portion = 0; portion < PORTIONS; portion++) {
    const dev = await work.dev(...args);
    const client = await connect({ dev: dev.ready.dynamodb });
    const { kinesis } = devClients(dev.ready);
    const StreamName = dev.ready.streams.events;
    const size = events.length / PORTIONS / 5;
    for (let part = 0; part < 5; part++) {
      const start = (portion * 5 + part) * size;
      await client.send(events.slice(start, start + size), { key: 'k' });
      if (part !== 2 || (portion !== 1 && portion !== 3)) continue;
      await (portion === 1
        ? kinesis.send(
            new SplitShardCommand({ StreamName, ShardToSplit: shardId(0), NewStartingHashKey: `${2n ** 126n}` }),
          )
        : kinesis.send(
            new MergeShardsCommand({ StreamName, ShardToMerge: shardId(3), AdjacentShardToMerge: shardId(1) }),
          ));
      await eventually(async () => expect(await listShards(kinesis, StreamName)).toHaveLength(portion === 1 ? 4 : 5));
    }
    // Every other process lives long enough to outlast the lease of the one before, and is killed while it fires.
    if (portion % 2)
      await eventually(async () => expect((await client.status()).events).toBeGreaterThan(portion * 5 * size));
    await sleep(random[portion + 1] % 60);
    expect((await dev.kill()).stderr).not.toMatch(/failed|stopped/);
    client.close();
  }

  const dev = await work.dev(...args);
  const client = await connect({ dev: dev.ready.dynamodb });
  await eventually(async () => {
    const status = await client.status();
    expect(status).toMatchObject({ events: events.length, late: 0, quiet: true, stopped: null });
    expect(status.shards.filter(({ state }) => state !== 'ended').map(({ shard }) => shard)).toEqual([
      shardId(2),
      shardId(4),
    ]);
    expect(
      difference(
        (await collect(client.query())).map(({ row }) => row),
        expected,
      ),
    ).toBeUndefined();
  });

  const second = await work.run(['dev', ...args]);
  expect(second).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/^Another tidemark dev is using data\. .*\n$/),
  });
  client.close();
}, 240_000);
