import { createHash } from 'node:crypto';
import { DAY } from '../../core/time.ts';
import type { Probe, ShardListing, Streams } from '../../protocol/ports.ts';

/** In the form that `Ingest.run` takes. */
export interface MemoryRecord {
  sequence: string;
  arrival: number;
  /** Base64. */
  data: string;
}

interface Shard {
  id: string;
  parents: string[];
  /** Its share of the partition keys' hashes, which lie from 0 to 1. */
  range: [from: number, to: number];
  closedAt?: number;
  records: MemoryRecord[];
}

/** Past 2^53, and about to gain a digit: neither numbers nor text compare such sequence numbers rightly. */
const FIRST_SEQUENCE = 10n ** 55n - 20n;

/** The id of a stream's shard, counting from 0 in the order in which they were made. */
export function shardId(number: number): string {
  return `shardId-${`${number}`.padStart(12, '0')}`;
}

/** One Kinesis stream. Records and closed shards vanish once they are older than the retention. */
export class MemoryStream {
  readonly createdAt: number;
  private all: Shard[] = [];
  private shardsMade = 0;
  private sequence = FIRST_SEQUENCE;

  constructor(
    private readonly now: () => number,
    shards: number,
    readonly retentionMs: number,
  ) {
    this.createdAt = now();
    for (let i = 0; i < shards; i++) this.addShard([i / shards, (i + 1) / shards], []);
  }

  shards(): ShardListing[] {
    return this.retained().map(({ id, parents, closedAt }) => ({ id, parents, closed: closedAt !== undefined }));
  }

  /** In the order of their hash ranges, so that neighbours can be merged. */
  openShards(): string[] {
    return this.open()
      .sort((a, b) => a.range[0] - b.range[0])
      .map(({ id }) => id);
  }

  shardFor(partitionKey: string): string {
    const hash = createHash('md5').update(partitionKey).digest().readUInt32BE() / 2 ** 32;
    return (this.open().find(({ range }) => range[0] <= hash && hash < range[1]) as Shard).id;
  }

  put(shard: string, data: string | Uint8Array, arrival = this.now()): MemoryRecord {
    const record = { sequence: `${this.sequence++}`, arrival, data: Buffer.from(data).toString('base64') };
    this.openShard(shard).records.push(record);
    return record;
  }

  /** The records past `sequence`, or from the oldest without one. */
  read(shard: string, sequence?: string, limit = Infinity): MemoryRecord[] {
    const records = this.retained().find(({ id }) => id === shard)?.records ?? [];
    const last = BigInt(sequence ?? -1);
    const from = records.findLastIndex((record) => BigInt(record.sequence) <= last) + 1;
    return records.slice(from, from + limit);
  }

  probe(shard: string, sequence: string | undefined): Probe {
    if (this.read(shard, sequence, 1).length) return 'waiting';
    const found = this.all.find(({ id }) => id === shard);
    if (!found) return 'unknown';
    return found.closedAt === undefined ? 'empty' : 'ended';
  }

  split(shard: string): [string, string] {
    const parent = this.openShard(shard);
    const [from, to] = parent.range;
    parent.closedAt = this.now();
    return [this.addShard([from, (from + to) / 2], [shard]), this.addShard([(from + to) / 2, to], [shard])];
  }

  merge(lower: string, upper: string): string {
    const parents = [this.openShard(lower), this.openShard(upper)];
    if (parents[0].range[1] !== parents[1].range[0]) throw new RangeError(`${upper} does not follow ${lower}`);
    for (const parent of parents) parent.closedAt = this.now();
    return this.addShard([parents[0].range[0], parents[1].range[1]], [lower, upper]);
  }

  private retained(): Shard[] {
    const horizon = this.now() - this.retentionMs;
    this.all = this.all.filter(({ closedAt = Infinity }) => closedAt >= horizon);
    for (const shard of this.all) {
      if (shard.records[0]?.arrival < horizon) {
        shard.records = shard.records.slice(shard.records.findLastIndex(({ arrival }) => arrival < horizon) + 1);
      }
    }
    return this.all;
  }

  private open(): Shard[] {
    return this.all.filter(({ closedAt }) => closedAt === undefined);
  }

  private openShard(id: string): Shard {
    const shard = this.all.find((candidate) => candidate.id === id);
    if (!shard || shard.closedAt !== undefined) throw new RangeError(`${id} is not an open shard`);
    return shard;
  }

  private addShard(range: Shard['range'], parents: string[]): string {
    const id = shardId(this.shardsMade++);
    this.all.push({ id, parents, range, records: [] });
    return id;
  }
}

/** The streams of a flow, by source. */
export class MemoryKinesis implements Streams {
  private readonly streams = new Map<string, MemoryStream>();

  constructor(private readonly now: () => number) {}

  /** Replaces any stream that the source had. */
  create(source: string, { shards = 1, retentionMs = 7 * DAY } = {}): MemoryStream {
    this.streams.set(source, new MemoryStream(this.now, shards, retentionMs));
    return this.stream(source);
  }

  stream(source: string): MemoryStream {
    const stream = this.streams.get(source);
    if (!stream) throw new RangeError(`Source "${source}" has no stream`);
    return stream;
  }

  async describe(source: string): Promise<{ createdAt: number; retentionMs: number }> {
    const { createdAt, retentionMs } = this.stream(source);
    return { createdAt, retentionMs };
  }

  async shards(source: string): Promise<ShardListing[]> {
    return this.stream(source).shards();
  }

  async probe(source: string, shard: string, sequence: string | undefined): Promise<Probe> {
    return this.stream(source).probe(shard, sequence);
  }
}
