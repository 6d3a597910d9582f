import { toJson } from '../../lib/core/json.ts';
import { SECOND } from '../../lib/core/time.ts';
import type { FirePorts, Probe, ResultRow, StoredItem } from '../../lib/protocol/ports.ts';
import { InjectedError, type Invocation } from './invocation.ts';
import type { Watch } from './watch.ts';
import type { World } from './world.ts';

const describeRow = ({ output, time, group, position, row, firedBy, step, replaceable }: ResultRow) =>
  `\n      ${output} ${time} ${group} ${position} ${firedBy} step ${step}${replaceable ? '?' : ''} ${toJson(row ?? null)}`;

/** What the services do wrong beyond failing calls. */
export class FaultyServices {
  /** By partition, the highest index that a page has gone up to. */
  private readonly served = new Map<string, number>();

  constructor(
    private readonly world: World,
    private readonly watch: Watch,
    private readonly invokeFire: () => void,
  ) {}

  /** A warm function keeps its ports from one invocation to the next. */
  ports(current: () => Invocation): FirePorts {
    const { state, lease, kinesis, kept } = this.world;
    const read = <T>(label: () => string, effect: () => Promise<T>) => current().call('read', label, effect);
    const write = <T>(label: () => string, effect: () => Promise<T>) => current().call('write', label, effect);
    const put = (item: StoredItem, store: () => Promise<boolean>) => {
      const by = current();
      return write(
        () => `put ${item.partition} ${item.index}`,
        async () => {
          const stored = await store();
          if (stored) await this.watch.stored(item, by);
          return stored;
        },
      );
    };
    return {
      state: {
        putIfAbsent: (item) => put(item, () => state.putIfAbsent(item)),
        put: async (item) => void (await put(item, () => state.put(item).then(() => true))),
        get: (partition, index) =>
          read(
            () => `get ${partition} ${index}`,
            () => state.get(partition, index),
          ),
        newest: (partition) =>
          read(
            () => `newest ${partition}`,
            () => state.newest(partition),
          ),
        after: (partition, index, limit) =>
          read(
            () => `after ${partition} ${index}`,
            () => this.page(current(), partition, index, limit),
          ),
      },
      lease: {
        acquire: (holder, now, until) =>
          write(
            () => 'acquire',
            () => lease.acquire(holder, now, until),
          ),
        renew: (holder, until) =>
          write(
            () => 'renew',
            () => lease.renew(holder, until),
          ),
        release: (holder) =>
          write(
            () => 'release',
            () => lease.release(holder),
          ),
      },
      streams: {
        describe: (source) =>
          read(
            () => 'describe',
            () => kinesis.describe(source),
          ),
        shards: (source) =>
          read(
            () => 'shards',
            () => kinesis.shards(source).finally(() => this.world.moments.emit('listed', current())),
          ),
        probe: (source, shard, sequence, readUpTo) =>
          read(
            () => `probe ${source} ${shard}`,
            async () =>
              current().strikes('unanswered probe') ? 'unknown' : this.probe(source, shard, sequence, readUpTo),
          ),
      },
      results: {
        write: async (rows) => {
          await this.batch(
            current(),
            rows,
            (some) => `rows ${some.map(describeRow).join('')}`,
            (some) => this.watch.writeRows(some),
          );
          return [];
        },
      },
      kept: {
        write: (events) =>
          this.batch(
            current(),
            events,
            (some) => `keep ${some.map(({ bytes, reason }) => `${bytes} ${reason}`)}`,
            (some) => kept.write(some),
          ),
      },
      nudge: () =>
        write(
          () => 'nudge',
          async () => {
            if (!current().strikes('lost nudge')) this.invokeFire();
          },
        ),
    };
  }

  /** The real probe skips what arrived well before `readUpTo`. */
  private probe(source: string, shard: string, sequence: string | undefined, readUpTo: number): Probe {
    const stream = this.world.kinesis.stream(source);
    const [next] = stream.read(shard, sequence, 1);
    if (next?.arrival < readUpTo - SECOND)
      this.world.violate(`${shard} counts as read up to ${readUpTo}, past an unread record`);
    return stream.probe(shard, sequence);
  }

  private async batch<T>(
    by: Invocation,
    items: T[],
    label: (some: T[]) => string,
    store: (some: T[]) => Promise<void>,
  ) {
    const some = by.strikes('unprocessed batch items') ? items.filter(() => this.world.random.chance(0.5)) : items;
    await by.call(
      'write',
      () => label(some),
      () => store(some),
    );
    if (some !== items) throw new InjectedError('unprocessed items');
  }

  private async page(
    by: Invocation,
    partition: string,
    index: number,
    limit: number,
  ): Promise<{ items: StoredItem[]; more: boolean }> {
    if (by.strikes('empty page')) return { items: [], more: true };
    const { items, more } = await this.world.state.after(partition, index, limit);
    if (!items.length) return { items, more };
    if (by.strikes('short page')) return { items: items.slice(0, this.world.random.int(1, items.length)), more: true };
    const served = this.served.get(partition) ?? -1;
    this.served.set(partition, Math.max(served, items[items.length - 1].index));
    // A query can pass an item's place just before it is written, and still see the next one. That happens only once.
    const fresh = items.slice(0, -1).find((item) => item.index > served);
    return { items: fresh && by.strikes('page with a hole') ? items.filter((item) => item !== fresh) : items, more };
  }
}
