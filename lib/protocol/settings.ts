import { LIMITS } from '../core/limits.ts';
import { DAY, HOUR, SECOND } from '../core/time.ts';

export interface ProtocolSettings {
  /** How long log entries, journal steps, snapshots and their chunks are stored. */
  stateTtlMs: number;
  /** A quiet log gets an entry this often. Well under the shortest retention of a stream. */
  heartbeatMs: number;
  snapshotAgeMs: number;
  /** No snapshot is taken by weight until replay would read this much. */
  snapshotMinBytes: number;
  leaseMs: number;
  /** A fire call waits for an idle or early deadline that is at most this far off. */
  lingerMs: number;
  /** An invocation stops starting new work when it has this little time left. */
  reserveMs: number;
  /** Unpacked input behind one log entry. */
  entryBytes: number;
  /** Unpacked log payload read by one step. */
  stepBytes: number;
  /** A larger payload goes into chunks of this size. */
  chunkBytes: number;
  /** Rows and kept events that are stored between two looks at the time left. */
  writesAtOnce: number;
  /** Once a node holds this many keys, shards that run ahead are left unread until the slowest catches up. */
  crowdedKeys: number;
  /** The flow stops rather than let one node hold more. */
  liveKeys: number;
}

export const DEFAULT_SETTINGS: ProtocolSettings = {
  stateTtlMs: 14 * DAY,
  heartbeatMs: 6 * HOUR,
  snapshotAgeMs: DAY,
  snapshotMinBytes: 256 * 1024,
  leaseMs: 30 * SECOND,
  lingerMs: 4 * SECOND,
  reserveMs: 20 * SECOND,
  entryBytes: 8 * 1024 * 1024,
  stepBytes: 16 * 1024 * 1024,
  chunkBytes: 350_000,
  writesAtOnce: 2000,
  crowdedKeys: 100_000,
  liveKeys: LIMITS.liveKeys,
};
