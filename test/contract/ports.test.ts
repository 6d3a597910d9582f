import { afterAll, beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { keyText } from '../../lib/core/json.ts';
import { DAY } from '../../lib/core/time.ts';
import { Decimal } from '../../lib/core/values.ts';
import { shardId } from '../../lib/local/memory/kinesis.ts';
import { type KeptRecord, MAX_BODY_BYTES, type ResultRow } from '../../lib/protocol/ports.ts';
import { type Backend, embeddedBackend, memoryBackend, type Subject } from './backends.ts';

const item = (index, text = `${index}`, partition = 'log') => ({ partition, index, body: Buffer.from(text) });
const textOf = (stored) => stored && Buffer.from(stored.body).toString();

const result = (changes: Partial<ResultRow> = {}): ResultRow => ({
  output: 'sales',
  time: 9999,
  window: { start: 0, end: 10_000 },
  group: '["desk"]',
  position: '',
  row: { n: 1 },
  firedBy: 'idle',
  partial: false,
  step: 5,
  replaceable: true,
  ...changes,
});

const keptEvent = (changes: Partial<KeptRecord> = {}): KeptRecord => ({
  kind: 'late',
  id: '1-0',
  keptAt: 1000,
  node: 'events',
  reason: 'its window had closed',
  order: [900, 'events/shardId-000000000000', 3],
  time: 500,
  bytes: Buffer.from([0xff, 0, 10]),
  ...changes,
});

describe.each([
  ['the memory ports', memoryBackend],
  ['the AWS adapters on dynalite and kinesalite', embeddedBackend],
])('%s', (_, start) => {
  let backend: Backend;
  let ports: Subject;
  beforeAll(async () => {
    backend = await start();
  });
  beforeEach(async () => {
    ports = await backend.fresh();
  });
  afterAll(() => backend.stop());

  describe('state', () => {
    test('of rival conditional puts, exactly one wins', async () => {
      const texts = ['a', 'b', 'c', 'd'];
      const won = await Promise.all(texts.map((text) => ports.state.putIfAbsent(item(1, text))));
      expect(texts.filter((_, i) => won[i])).toEqual([textOf(await ports.state.get('log', 1))]);
    });

    test('a repeated conditional put loses to itself, and a plain put replaces', async () => {
      expect([await ports.state.putIfAbsent(item(1)), await ports.state.putIfAbsent(item(1))]).toEqual([true, false]);
      await ports.state.put(item(1, 'new'));
      expect(textOf(await ports.state.get('log', 1))).toBe('new');
    });

    test('what was never written is absent', async () => {
      await ports.state.put(item(1, '', 'log2'));
      expect(await ports.state.get('log', 1)).toBeUndefined();
      expect(await ports.state.get('log2', 0)).toBeUndefined();
      expect(await ports.state.newest('log')).toBeUndefined();
      expect(await ports.state.after('log', 0, 5)).toEqual({ items: [], more: false });
    });

    test('items are ordered as numbers, and pages give each once', async () => {
      for (const index of [10, 2, 100, 0, 9, 1]) await ports.state.put(item(index));
      expect((await ports.state.newest('log'))?.index).toBe(100);
      const seen = [];
      for (let more = true; more; ) {
        const page = await ports.state.after('log', seen.at(-1) ?? 0, 2);
        expect(page.items.length).toBeLessThanOrEqual(2);
        seen.push(...page.items.map(({ index }) => index));
        more = page.more;
      }
      expect(seen).toEqual([1, 2, 9, 10, 100]);
    });

    test('the largest body comes back byte for byte, and one far larger is refused', async () => {
      const body = Buffer.from(Array.from({ length: MAX_BODY_BYTES }, (_, i) => i % 251));
      await ports.state.put({ ...item(1), body });
      expect(body.equals((await ports.state.get('log', 1)).body)).toBe(true);
      await expect(ports.state.put({ ...item(2), body: Buffer.alloc(410 * 1024) })).rejects.toThrow();
    });

    test('an expired item is read, and holds its key, until it is deleted', async () => {
      await ports.state.put({ ...item(1), expiresAt: 5000 });
      expect(await ports.state.newest('log')).toMatchObject({ index: 1, expiresAt: 5000 });
      expect(await ports.state.putIfAbsent(item(1))).toBe(false);
    });
  });

  describe('lease', () => {
    test('a call that finds it held makes the holder go round once more', async () => {
      const { lease } = ports;
      expect([await lease.acquire('a', 0, 100), await lease.acquire('b', 99, 200)]).toEqual([true, false]);
      expect([await lease.release('a'), await lease.renew('a', 100), await lease.release('a')]).toEqual([
        false,
        true,
        true,
      ]);
      expect([await lease.renew('a', 100), await lease.acquire('b', 1, 200)]).toEqual([false, true]);
    });

    test('a lapsed one is taken clean, and its old holder cannot touch it', async () => {
      const { lease } = ports;
      await lease.acquire('a', 0, 100);
      await lease.acquire('c', 50, 150);
      expect(await lease.acquire('b', 100, 200)).toBe(true);
      expect([await lease.renew('a', 300), await lease.release('a')]).toEqual([false, true]);
      expect([await lease.renew('b', 300), await lease.release('b')]).toEqual([true, true]);
    });

    test('renewal keeps rivals out, and the holder can acquire again after a lost reply', async () => {
      const { lease } = ports;
      expect([await lease.acquire('a', 0, 100), await lease.acquire('a', 0, 100)]).toEqual([true, true]);
      await lease.renew('a', 300);
      expect(await lease.acquire('b', 200, 400)).toBe(false);
    });
  });

  describe('results', () => {
    const visible = async () => (await ports.rows('sales')).map(({ row }) => row.n);

    test('a row comes back with its exact values and its marks', async () => {
      const row = {
        id: 2n ** 70n,
        sum: new Decimal('0.10000000000000000001'),
        text: '',
        inner: { list: [1.5, null, true] },
      };
      expect(await ports.results.write([result({ row, partial: true })])).toEqual([]);
      const [stored] = await ports.rows('sales');
      expect(stored).toMatchObject({
        time: 9999,
        window: { start: 0, end: 10_000 },
        firedBy: 'idle',
        partial: true,
        step: 5,
      });
      expect(keyText(stored.row)).toBe(keyText(row));
    });

    test('rows that differ in any part of their identity stay apart', async () => {
      const long = 'x'.repeat(5000);
      const others = [
        { output: 'other' },
        { window: { start: -5000, end: 10_000 } },
        { time: -1, window: { start: -10_000, end: 0 } },
        { window: undefined },
        { group: `["${long}a"]` },
        { group: `["${long}b"]` },
        { position: '2' },
      ];
      await ports.results.write(
        [{}, ...others].map((changes, n) => result({ ...changes, row: { n }, replaceable: n % 2 === 0 })),
      );
      const rows = await visible();
      expect(rows[0]).toBe(3);
      expect(rows.sort()).toEqual([0, 2, 3, 4, 5, 6, 7]);
    });

    test('a replaceable row goes only over the same or an earlier step', async () => {
      const seen = [];
      for (const [n, step] of [5, 4, 5, 10, 9].entries()) {
        await ports.results.write([result({ row: { n }, step })]);
        seen.push(...(await visible()));
      }
      expect(seen).toEqual([0, 0, 2, 3, 3]);
    });

    test('a delayed provisional row does not replace the final one', async () => {
      await ports.results.write([result({ row: { n: 2 }, step: 6, firedBy: 'watermark', replaceable: false })]);
      await ports.results.write([result()]);
      expect(await visible()).toEqual([2]);
    });

    test('a withdrawn row is hidden, and only a later step brings it back', async () => {
      await ports.results.write([result({ row: undefined, step: 6 })]);
      await ports.results.write([result()]);
      expect(await visible()).toEqual([]);
      await ports.results.write([result({ step: 7 })]);
      expect(await visible()).toEqual([1]);
    });

    test('a row too large is returned, while the others are stored', async () => {
      const large = result({ row: { n: 'x'.repeat(500_000) }, step: 6 });
      const refused = await ports.results.write([large, result({ group: '["lamp"]', row: { n: 2 } })]);
      expect(refused.map(({ row, reason }) => [row === large, /bytes/.test(reason)])).toEqual([[true, true]]);
      expect(await visible()).toEqual([2]);
    });
  });

  describe('kept events', () => {
    test('an event written twice is kept once, under its kind', async () => {
      const rejected = keptEvent({ kind: 'rejected', id: '1-1', time: undefined });
      await ports.kept.write([keptEvent(), rejected]);
      await ports.kept.write([keptEvent()]);
      for (const event of [keptEvent(), rejected]) {
        const stored = await ports.keptEvents(event.kind);
        expect(stored.map((one) => ({ ...one, bytes: Buffer.from(one.bytes) }))).toMatchObject([event]);
      }
    });

    test.each([0, 1_000_000])('an event of %i bytes is kept whole', async (length) => {
      const bytes = Buffer.from(Array.from({ length }, (_, i) => i % 251));
      await ports.kept.write([keptEvent({ bytes })]);
      expect((await ports.keptEvents('late')).map((event) => bytes.equals(event.bytes))).toEqual([true]);
    });
  });

  describe('streams', () => {
    const probe = (shard, sequence?) => ports.streams.probe('events', shardId(shard), sequence, Date.now() - 60_000);
    beforeEach(() => ports.createStream());

    test('a stream tells its age and its retention', async () => {
      const { createdAt, retentionMs } = await ports.streams.describe('events');
      expect(Math.abs(createdAt - Date.now())).toBeLessThan(DAY / 24);
      expect(retentionMs).toBe(DAY);
    });

    test('a shard is empty only past its last record', async () => {
      expect(await probe(0)).toBe('empty');
      const [first, last] = [await ports.put(shardId(0)), await ports.put(shardId(0))];
      expect(BigInt(last)).toBeGreaterThan(BigInt(first));
      expect([await probe(0), await probe(0, first), await probe(0, last), await probe(1)]).toEqual([
        'waiting',
        'waiting',
        'empty',
        'empty',
      ]);
    });

    test('nothing is known of a shard that is not listed', async () => {
      expect(await probe(7)).toBe('unknown');
    });

    test('closed shards stay listed beside their children, and end once they are read', async () => {
      const last = await ports.put(shardId(0));
      await ports.merge(shardId(0), shardId(1));
      await ports.split(shardId(2));
      expect(await ports.streams.shards('events')).toEqual([
        { id: shardId(0), closed: true, parents: [] },
        { id: shardId(1), closed: true, parents: [] },
        { id: shardId(2), closed: true, parents: [shardId(0), shardId(1)] },
        { id: shardId(3), closed: false, parents: [shardId(2)] },
        { id: shardId(4), closed: false, parents: [shardId(2)] },
      ]);
      expect([await probe(0), await probe(0, last), await probe(1), await probe(3)]).toEqual([
        'waiting',
        'ended',
        'ended',
        'empty',
      ]);
    });
  });
});
