/** How long Lambda gathers a shard's records before it calls ingest. Longer is cheaper, and rows come later. */
export const DEFAULT_BATCHING_WINDOW_SECONDS = 2;

export const BATCH_SIZE = 10_000;

export const DEFAULT_STREAM_RETENTION_DAYS = 7;

export const FUNCTION_DEFAULTS = {
  ingest: { memoryMb: 512, timeoutSeconds: 120 },
  fire: { memoryMb: 1024, timeoutSeconds: 300 },
  guard: { memoryMb: 256, timeoutSeconds: 120 },
} as const;

export type FunctionKind = keyof typeof FUNCTION_DEFAULTS;

export const METRIC_NAMESPACE = 'Tidemark';

/** The custom metrics and their units. Each is billed only for the hours in which it has a value. */
export const METRICS = {
  Running: 'Count',
  WatermarkLag: 'Seconds',
  ShardWait: 'Seconds',
  LateEvents: 'Count',
  RejectedEvents: 'Count',
} as const;

export type MetricName = keyof typeof METRICS;

/** Each watches one metric. */
export const ALARMS = [
  'stopped',
  'watermarkLag',
  'stuckShard',
  'ingestBehind',
  'lateEvents',
  'rejectedEvents',
] as const;

export type AlarmName = (typeof ALARMS)[number];
