const MIB = 1024 * 1024;

export const LIMITS = {
  /** One line of JSON or one CSV row. */
  eventBytes: 16 * MIB,
  /** One Kinesis record, after gzip and KPL aggregation are undone. */
  unpackedRecordBytes: 32 * MIB,
  /** Lines in one record, after the same. */
  recordLines: 600_000,
  /** Objects and arrays inside one another, in an event or in a `process` node's state. */
  nesting: 256,
  /** Digits, or the size of the exponent, of an exact number. */
  numberDigits: 400,
  windowsPerEvent: 100_000,
  /** Pairs of key and slice (or sessions, ids, held events) that one node keeps in `dev`. In Lambda, memory sets it. */
  liveKeys: 5_000_000,
} as const;
