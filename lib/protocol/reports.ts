import type { StopCode } from '../core/errors.ts';

export interface IngestReport {
  /** Events read, rejected ones included. Records that had been read before count for nothing. */
  events: number;
  rejected: number;
  skippedRecords: number;
  nudged: boolean;
  /** Time ran short: the sequence number from which the batch must be delivered again. */
  resumeAt?: string;
}

export interface FireReport {
  /** `busy`: another call holds the lease. `unfinished`: time ran short, and a further call was asked for. */
  outcome: 'done' | 'busy' | 'unfinished';
  steps: number;
  rows: number;
  late: number;
  rejected: number;
  /** As of the last step. Undefined if the call was `busy`. */
  status?: FlowStatus;
}

export interface ShardStatus {
  source: string;
  shard: string;
  /** `new`: listed, but it has not spoken and is not yet found idle. `ended`: closed and fully read. */
  state: 'new' | 'active' | 'idle' | 'ended';
  watermark: number | null;
  /** When a usable event was last read from it. */
  lastEventAt: number | null;
  /** Since when Kinesis has shown a record that ingest has not read, with no progress. */
  waitingSince: number | null;
  events: number;
}

/** Times are epoch milliseconds. */
export interface FlowStatus {
  version: number;
  step: number;
  /** When the newest step was taken. A quiet flow takes few. */
  steppedAt: number | null;
  watermark: number | null;
  watermarkMovedAt: number | null;
  newestEventTime: number | null;
  /** Every shard is idle. */
  quiet: boolean;
  shards: ShardStatus[];
  /** The shard that keeps the watermark from rising. */
  heldBy: { source: string; shard: string; why: 'slowest' | 'silent' | 'unread' | 'unreachable' } | null;
  /** Totals since this version began. */
  events: number;
  late: number;
  rejected: number;
  /** Fields that the flow names and no event has had so far. */
  unseenFields: { source: string; field: string }[];
  stopped: { code: StopCode; message: string; at: number } | null;
}
