import { gzipSync } from 'node:zlib';
import { toJson } from '../../lib/core/json.ts';
import { SECOND } from '../../lib/core/time.ts';
import { integer, type Row } from '../../lib/core/values.ts';
import type { ShardName } from '../../lib/protocol/shard-log.ts';
import type { Lambda } from './lambda.ts';
import type { World } from './world.ts';

/** Times keep to this grid, so that they often fall on a boundary. */
export const TICK = 250;

/** The producer's watermark trails its clock by this much. */
const MARK_LAG = SECOND;

export interface SentEvent {
  source: string;
  shard: string;
  line: string;
  /** Undefined for an event that must be rejected. */
  row: Row | undefined;
  time: number;
  arrival: number;
  /** It reached Kinesis soon enough that it must not be late. */
  punctual: boolean;
}

/** Sends events and reshards the streams. */
export class Producer {
  readonly sent: SentEvent[] = [];
  private readonly keys: (string | null)[];
  private readonly jitterMs: number;
  private readonly resends: boolean;
  private readonly silent = new Set<string>();

  constructor(
    private readonly world: World,
    private readonly lambda: Lambda,
  ) {
    const { random, nodes, source } = world;
    this.keys = ['a', 'b', null].slice(0, random.int(1, 3));
    this.jitterMs = random.pick([0, 0, 300]);
    this.resends = source.time !== 'ingestion' && Object.values(nodes).some(({ type }) => type === 'dedupe');
    if (random.chance(0.3)) this.silent.add(world.kinesis.stream('events').openShards()[0]);
  }

  sendRecord(): void {
    const { random, sources, kinesis } = this.world;
    const source = random.pick(sources);
    const open = kinesis.stream(source).openShards();
    const speaking = open.filter((shard) => !this.silent.has(shard));
    if (speaking.length && speaking.length < open.length) this.world.count('silent shard');
    this.put(source, random.pick(speaking.length ? speaking : open), random.pick([1, 1, 2, 4]), () => this.someTime());
  }

  /** An event a few seconds old, whose window may be just about to close. */
  sendStraggler({ source, shard }: ShardName): void {
    const { kinesis, now, random } = this.world;
    if (kinesis.stream(source).openShards().includes(shard))
      this.put(source, shard, 2, () => now - random.int(0, 40) * TICK);
  }

  /** Moves every shard's watermark up to the present, and gives the watermark that the flow must then reach. */
  sendToEveryShard(): number {
    const { sources, kinesis, now, source, outOfOrderness } = this.world;
    for (const name of sources) {
      for (const shard of kinesis.stream(name).openShards()) this.put(name, shard, 1, () => now);
    }
    return (
      now - this.jitterMs - (typeof source.time === 'object' && !source.time.watermark ? outOfOrderness : 2 * MARK_LAG)
    );
  }

  reshard(): void {
    const { random, sources, kinesis } = this.world;
    const stream = kinesis.stream(random.pick(sources));
    const open = stream.openShards();
    const merging = open.length > 1 && random.chance(open.length / 4);
    const at = random.int(0, open.length - (merging ? 2 : 1));
    const children = merging ? stream.merge(open[at], open[at + 1]) : stream.split(open[at]);
    this.world.count(merging ? 'merge' : 'split');
    this.world.log(() => `${open[at]} became ${children}`);
  }

  private someTime(): number {
    const { random, now, outOfOrderness } = this.world;
    const delay = random.chance(0.75)
      ? random.int(0, outOfOrderness)
      : random.int(-3 * SECOND, random.pick([4, 15]) * SECOND);
    return Math.ceil((now - delay) / TICK) * TICK;
  }

  private put(source: string, shard: string, lines: number, timeOf: () => number): void {
    const { world } = this;
    const stamped = world.now - world.random.int(0, this.jitterMs);
    // Within a shard, the order of records overrules their arrival times.
    const arrival = Math.max(
      stamped,
      this.sent.findLast((event) => event.source === source && event.shard === shard)?.arrival ?? 0,
    );
    const events = Array.from({ length: lines }, () => {
      const { line, row, time } = this.nextEvent(world.source.time === 'ingestion' ? arrival : timeOf());
      const event = { source, shard, line, row, time, arrival, punctual: this.isPunctual(time) };
      this.sent.push(event);
      return event;
    });
    const text = events.map(({ line }) => line).join('\n');
    world.log(() => `put ${source} ${shard} ${text}`);
    const record = world.kinesis.stream(source).put(shard, world.random.chance(0.01) ? gzipSync(text) : text, stamped);
    this.lambda.arrived(source, shard, record);
  }

  private nextEvent(time: number): Pick<SentEvent, 'line' | 'row' | 'time'> {
    const { random, now, faulty } = this.world;
    const id = this.sent.length;
    if (faulty && this.resends && id > 0 && random.chance(0.25)) return random.pick(this.sent.slice(-5));
    if (faulty && random.chance(0.04)) return { line: `{"id":${id},`, row: undefined, time };
    const [k, side, v] = [random.pick(this.keys), random.pick(['a', 'b']), random.int(0, 5)];
    const row = { id, ts: time, mark: now - MARK_LAG, k, side, v, bit: integer(2n ** BigInt(id)) };
    return { line: toJson(row), row, time };
  }

  /** A function's clock that runs fast takes that much off the allowance. */
  private isPunctual(time: number): boolean {
    const { now, source, skewMs, outOfOrderness } = this.world;
    if (typeof source.time === 'string') return this.jitterMs === 0;
    return time + outOfOrderness >= now + skewMs;
  }
}
