import { holdsWatermark, Journal, type NumberedStep } from './journal.ts';
import type { StateStore } from './ports.ts';
import { type Receipt, readReceipt } from './receipt.ts';
import type { FlowStatus } from './reports.ts';
import { DEFAULT_SETTINGS } from './settings.ts';

const known = (time: number | undefined): number | null => (Number.isFinite(time) ? (time as number) : null);

export function statusOf(version: number, newest: Partial<NumberedStep> | undefined, receipt: Receipt): FlowStatus {
  const step = newest?.step;
  const cursors = step?.cursors ?? [];
  return {
    version,
    step: newest?.index ?? 0,
    steppedAt: known(step?.at),
    watermark: known(step?.watermark),
    watermarkMovedAt: known(step?.movedAt),
    newestEventTime: known(step?.newest),
    quiet: step !== undefined && !cursors.some((cursor) => holdsWatermark(cursor) || cursor.waitingSince !== null),
    shards: cursors.map(({ source, shard, state, entry, lastEventAt, waitingSince, events }) => ({
      source,
      shard,
      state,
      watermark: known(entry.floor),
      lastEventAt,
      waitingSince,
      events,
    })),
    heldBy: step?.heldBy ?? null,
    events: step?.events ?? 0,
    late: Math.max(receipt.late, step?.kept.late ?? 0),
    rejected: Math.max(receipt.rejected, step?.kept.rejected ?? 0) + receipt.refused,
    unseenFields: (step?.sources ?? []).flatMap(({ source, unseen }) =>
      (unseen ?? []).map((field) => ({ source, field })),
    ),
    stopped: receipt.stopped,
  };
}

export async function readStatus(state: StateStore, version: number): Promise<FlowStatus> {
  const journal = new Journal({ state, version, fingerprint: undefined, settings: DEFAULT_SETTINGS });
  const [newest, receipt] = await Promise.all([journal.newest(), readReceipt(state, version)]);
  return statusOf(version, newest, receipt);
}
