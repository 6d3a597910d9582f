import { FlowStoppedError } from '../core/errors.ts';
import { HOUR, isoTime } from '../core/time.ts';
import type { Cursor } from './journal.ts';
import { laneOf } from './shard-log.ts';

/** On an old stream, a mapping that starts late or a long walk through an empty shard can take this long. */
const START_UP_MS = 6 * HOUR;

/** Notices, for one step, that records could have left the stream between two looks at a shard. */
export class RetentionCheck {
  /** Records that arrived before this may have expired while the flow was starting. */
  missedBefore = -Infinity;

  constructor(
    private readonly retentionOf: (source: string) => number,
    private readonly startedAt: number,
  ) {}

  /** Whether the shard has such a lapse. Once the flow has started up, a lapse stops it. */
  lookAt(cursor: Cursor, lookedAt: number): boolean {
    const horizon = lookedAt - this.retentionOf(cursor.source);
    if (cursor.readUpTo >= horizon) return false;
    if (lookedAt < this.startedAt + START_UP_MS) {
      this.missedBefore = Math.max(this.missedBefore, horizon);
      return true;
    }
    throw new FlowStoppedError(
      'records-expired',
      `${laneOf(cursor)} was not read from ${isoTime(cursor.readUpTo)} to ${isoTime(lookedAt)}, longer than its stream ` +
        "keeps records, so some may have expired unread. Raise the flow's version to start again from what it still holds.",
    );
  }
}
