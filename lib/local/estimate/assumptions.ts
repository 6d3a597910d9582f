/** What cannot be metered without AWS. None of it was measured there. */
export const ASSUMED = {
  dynamodbMs: 8,
  kinesisMs: 20,
  /** Of an asynchronous invocation, and again until the function starts. */
  invokeMs: 25,
  /** To sign, send and parse one call, or to take one from Lambda, on a whole core. */
  sdkCpuMs: 1,
  /** The start and report lines of a fire call. Ingest has them turned off. */
  platformLogBytes: 700,
  /** The share of a shard's capacity that steady traffic may fill. */
  shardLoad: 0.8,
} as const;

/** Lambda gives a function a whole core at this size, and a share of one below it. */
export const MEMORY_MB_PER_CORE = 1769;
