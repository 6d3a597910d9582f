import { hash } from 'node:crypto';
import type { Shard } from '@aws-sdk/client-kinesis';

export interface OpenShard {
  id: string;
  /** The lowest hash key that it takes. */
  start: bigint;
}

/** Where Kinesis places a partition key. */
export function hashKeyOf(partitionKey: string): bigint {
  return BigInt(`0x${hash('md5', partitionKey)}`);
}

/** A stream's open shards, by hash key. */
export class ShardMap {
  readonly shards: OpenShard[];

  constructor(listed: Shard[]) {
    this.shards = listed
      .filter((shard) => shard.SequenceNumberRange?.EndingSequenceNumber === undefined)
      .map((shard) => ({ id: String(shard.ShardId), start: BigInt(shard.HashKeyRange?.StartingHashKey ?? 0) }))
      .sort((a, b) => (a.start < b.start ? -1 : 1));
  }

  holding(hashKey: bigint): OpenShard {
    let [low, high] = [0, this.shards.length - 1];
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      if (this.shards[middle].start <= hashKey) low = middle;
      else high = middle - 1;
    }
    return this.shards[low];
  }
}
