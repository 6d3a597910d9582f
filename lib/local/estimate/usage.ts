export interface Writes {
  /** Those of the index included. */
  units: number;
  /** Bytes added to the table, and to its index. */
  tableBytes: number;
  indexBytes: number;
}

export const noWrites = (): Writes => ({ units: 0, tableBytes: 0, indexBytes: 0 });

/** What a flow used over some time. */
export class Usage {
  events = 0;
  rows = 0;
  rejected = 0;
  putUnits = 0;
  readonly functions = { ingest: { calls: 0, ms: 0 }, fire: { calls: 0, ms: 0 } };
  readUnits = 0;
  /** Everything but `closings`. Items that expire count toward `expiringByteMs`, not toward the bytes here. */
  readonly writes = noWrites();
  /** By output: the rows written as windows closed. */
  readonly closings = new Map<string, Writes>();
  /** Bytes times the milliseconds for which they are stored. */
  expiringByteMs = 0;
  logBytes = 0;
  readonly metrics = new Set<string>();

  constructor(readonly spanMs: number) {}
}
