export const HOURS_PER_MONTH = 730;

/** US dollars in us-east-1, before free tiers. */
export const PRICES = {
  lambda: { request: 0.2e-6, gbSecond: 0.0000133334 },
  dynamodb: { writeUnit: 0.625e-6, readUnit: 0.125e-6, gbMonth: 0.25, recoveryGbMonth: 0.2 },
  cloudWatch: { logGb: 0.5, metricMonth: 0.3, alarmMonth: 0.1 },
  kinesis: { shardHour: 0.015, weekOfRetentionShardHour: 0.02, putUnit: 0.014e-6 },
  flink: { kpuHour: 0.11, storagePerKpuMonth: 50 * 0.1 },
} as const;

/** One working KPU with its storage, and the one that every application pays for. Its stream comes on top. */
export const MANAGED_FLINK_MINIMUM = 2 * PRICES.flink.kpuHour * HOURS_PER_MONTH + PRICES.flink.storagePerKpuMonth;
