import { setTimeout as sleep } from 'node:timers/promises';
import { type KinesisClient, PutRecordsCommand } from '@aws-sdk/client-kinesis';
import { listShards } from '../aws/streams.ts';
import { TidemarkError } from '../core/errors.ts';
import { MINUTE, SECOND } from '../core/time.ts';
import type { SourcePlan } from '../flow/plan.ts';
import { type Line, PARTITION_KEY, type PackedRecord, Packer } from './packer.ts';
import { ShardMap } from './shard-map.ts';

const MAP_LIFE_MS = SECOND;
const FIRST_PAUSE_MS = 40;
const LONGEST_PAUSE_MS = SECOND;
const PATIENCE_MS = 2 * MINUTE;

/** A call that is refused for one of these has stored nothing. */
const THROTTLES = new Set(['ProvisionedThroughputExceededException', 'KMSThrottlingException', 'ThrottlingException']);

export interface Tally {
  /** Acknowledged, counted from the start of the input without a gap. */
  events: number;
  records: number;
  bytes: number;
  /** Records that Kinesis refused at first. */
  retries: number;
}

/**
 * Writes lines in rounds. PutRecords keeps no order, so a round has at most one record for each shard, and all of
 * it lands before the next begins.
 */
export class StreamWriter {
  readonly packer: Packer;
  private map: ShardMap | undefined;
  private mappedAt = 0;

  constructor(
    private readonly kinesis: KinesisClient,
    private readonly stream: string,
    source: SourcePlan,
  ) {
    this.packer = new Packer(source);
  }

  /** Sends one round from the start of `lines`, and returns how many that was. */
  async writeRound(lines: Line[], tally: Tally): Promise<number> {
    let map = await this.shardMap();
    let round = this.packer.pack(lines, map);
    const count = round.lines.length;
    let pending = round.lines;
    for (let pause = FIRST_PAUSE_MS, progressAt = Date.now(); ; pause = Math.min(2 * pause, LONGEST_PAUSE_MS)) {
      const refusals = await this.put(round.records, tally);
      const isRefused = (line: Line): boolean => refusals.has(map.holding(line.hashKey as bigint).id);
      const refused = refusals.size ? round.lines.filter(isRefused) : [];
      pending = refused.concat(pending.slice(round.lines.length));
      if (!pending.length) break;
      if (refusals.size < round.records.length) [pause, progressAt] = [FIRST_PAUSE_MS, Date.now()];
      if (Date.now() - progressAt > PATIENCE_MS) {
        throw new TidemarkError(`Kinesis has refused records for two minutes: ${[...refusals.values()][0]}`);
      }
      await sleep(pause * (0.5 + Math.random() / 2));
      // Packed anew, since the shards may have changed.
      map = await this.shardMap();
      round = this.packer.pack(pending, map);
    }
    tally.events += count;
    return count;
  }

  /** Returns the reason for each shard that refused its record. */
  private async put(records: PackedRecord[], tally: Tally): Promise<Map<string, string>> {
    const Records = records.map(({ data, hashKey }) => ({
      Data: data,
      PartitionKey: PARTITION_KEY,
      ExplicitHashKey: `${hashKey}`,
    }));
    const outcomes = await this.kinesis.send(new PutRecordsCommand({ StreamName: this.stream, Records })).then(
      (reply) => reply.Records ?? [],
      (error: Error) => {
        if (!THROTTLES.has(error.name)) throw error;
        return records.map(() => ({ ErrorCode: error.name, ShardId: undefined }));
      },
    );
    const refusals = new Map<string, string>();
    for (const [i, { shard, data }] of records.entries()) {
      const { ErrorCode = 'no answer', ShardId } = outcomes[i] ?? {};
      if (!ShardId) {
        refusals.set(shard.id, ErrorCode);
        continue;
      }
      if (ShardId !== shard.id) this.map = undefined;
      tally.records++;
      tally.bytes += data.length;
    }
    tally.retries += refusals.size;
    return refusals;
  }

  private async shardMap(): Promise<ShardMap> {
    if (!this.map || Date.now() - this.mappedAt > MAP_LIFE_MS) {
      this.map = new ShardMap(await listShards(this.kinesis, this.stream));
      this.mappedAt = Date.now();
    }
    if (!this.map.shards.length) throw new TidemarkError(`Stream ${this.stream} has no open shard yet.`);
    return this.map;
  }
}
