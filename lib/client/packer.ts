import { NEWLINE } from '../decode/bytes.ts';
import { GZIP_MAGIC, UTF8_BOM } from '../decode/encoding.ts';
import { FRAMING_SAMPLE, needsReframing } from '../decode/reframe.ts';
import type { SourcePlan } from '../flow/plan.ts';
import type { OpenShard, ShardMap } from './shard-map.ts';

/** Records are placed by an explicit hash key, so this only fills a required field. */
export const PARTITION_KEY = 'tidemark';

const RECORD_LIMIT = 1024 * 1024 - PARTITION_KEY.length;
/** Ten whole billing units, and enough to fill a shard's 1 MB a second over a slow connection. */
const RECORD_TARGET = 250 * 1024 - PARTITION_KEY.length;
/** A round is one PutRecords call. */
export const ROUND_BYTES = 4 * 1024 * 1024;
const ROUND_RECORDS = 500;
const BLANK_LINE = Buffer.from(`${' '.repeat(FRAMING_SAMPLE)}\n`);

export interface Line {
  bytes: Uint8Array;
  /** Without one, the packer picks a shard and notes it here, so that a retry goes the same way. */
  hashKey: bigint | undefined;
  /** A line after it in the same record would be read as part of it. */
  unclosed: boolean;
}

export interface PackedRecord {
  shard: OpenShard;
  hashKey: bigint;
  data: Buffer;
}

/** One stretch of the input, as at most one record for each shard. */
export interface Round {
  lines: Line[];
  records: PackedRecord[];
}

export class Packer {
  readonly largestLine: number;
  private readonly prefix: Uint8Array;
  private turn = 0;

  constructor(private readonly source: SourcePlan) {
    // Lines are UTF-8 by now, and a byte-order mark overrides the source's `encoding`.
    this.prefix = Uint8Array.from(source.encoding === undefined ? [] : UTF8_BOM);
    this.largestLine = RECORD_LIMIT - this.prefix.length - 1;
  }

  /** Stops at the first line that does not fit, so that no shard runs ahead. */
  pack(lines: Line[], map: ShardMap): Round {
    const drafts = new Map<OpenShard, { hashKey: bigint; lines: Line[]; size: number }>();
    let [next, total] = [0, 0];
    for (; next < lines.length && !lines[next - 1]?.unclosed; next++) {
      const line = lines[next];
      line.hashKey ??= map.shards[this.turn++ % map.shards.length].start;
      const shard = map.holding(line.hashKey);
      const size = line.bytes.length + 1;
      const draft = drafts.get(shard);
      if (total + size > ROUND_BYTES) break;
      if (draft ? draft.size + size > RECORD_TARGET : drafts.size === ROUND_RECORDS) break;
      total += size;
      if (draft) {
        draft.lines.push(line);
        draft.size += size;
      } else drafts.set(shard, { hashKey: line.hashKey, lines: [line], size: this.prefix.length + size });
    }
    const records = [...drafts].map(([shard, draft]) => ({
      shard,
      hashKey: draft.hashKey,
      data: this.asPlainLines(this.join(draft.lines, draft.size)),
    }));
    return { lines: lines.slice(0, next), records };
  }

  /**
   * Ingest tells a record's kind from its start. If an unreadable first line looks like gzip, a byte-order mark or
   * a JSON array, it would take the good lines with it, so a blank line goes first.
   */
  private asPlainLines(data: Buffer): Buffer {
    const lines = data.subarray(this.prefix.length);
    const misleads =
      lines[0] === GZIP_MAGIC[0] || lines[0] >= UTF8_BOM[0] || (this.source.format === 'json' && needsReframing(lines));
    if (!misleads || data.length + BLANK_LINE.length > RECORD_LIMIT) return data;
    return Buffer.concat([this.prefix, BLANK_LINE, lines]);
  }

  private join(lines: Line[], size: number): Buffer {
    const data = Buffer.allocUnsafe(size);
    data.set(this.prefix);
    let end = this.prefix.length;
    for (const { bytes } of lines) {
      data.set(bytes, end);
      end += bytes.length;
      data[end++] = NEWLINE;
    }
    return data;
  }
}
