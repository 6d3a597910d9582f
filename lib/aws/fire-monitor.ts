import { SECOND } from '../core/time.ts';
import type { FireReport, FlowStatus } from '../protocol/reports.ts';
import { errorFields, type MetricValues, type Telemetry } from './telemetry.ts';

/** Turns what the fire function did into one log line a call, with its metrics, and a few warnings. */
export class FireMonitor {
  private readonly warnedFields = new Set<string>();
  private probeFailure: { failures: number; source: string; shard: string } | undefined;

  constructor(private readonly telemetry: Telemetry) {}

  /** An outage fails every shard's probe alike, so only the first is described. */
  probeFailed(error: unknown, source: string, shard: string): void {
    this.probeFailure ??= { failures: 0, source, shard, ...errorFields(error) };
    this.probeFailure.failures++;
  }

  report({ status, ...counts }: FireReport, now: number): void {
    if (this.probeFailure) this.telemetry.log('WARN', 'Kinesis could not be asked about a shard', this.probeFailure);
    this.probeFailure = undefined;
    if (counts.outcome === 'busy') return;
    // A call that ran out of time in the middle of a step has no status, but the flow is running.
    const { step, watermark, quiet, heldBy, stopped, unseenFields = [] } = status ?? {};
    this.warnOfUnseenFields(unseenFields);
    const metrics = {
      Running: stopped ? 0 : 1,
      ...(status && delaysOf(status, now)),
      LateEvents: counts.late || undefined,
      RejectedEvents: counts.rejected || undefined,
    };
    const fields = { ...counts, step, watermark, quiet, heldBy };
    if (!stopped) this.telemetry.log('INFO', 'Fired', fields, metrics);
    else this.telemetry.log('ERROR', 'The flow is stopped', { code: stopped.code, reason: stopped.message }, metrics);
  }

  private warnOfUnseenFields(unseenFields: FlowStatus['unseenFields']): void {
    for (const { source, field } of unseenFields) {
      const key = JSON.stringify([source, field]);
      if (this.warnedFields.has(key)) continue;
      this.warnedFields.add(key);
      const message = `No event of "${source}" has had the field "${field}". Check its spelling and letter case.`;
      this.telemetry.log('WARN', message, { source, field });
    }
  }
}

/** A quiet stream's watermark stands still by design, so it has no lag. */
function delaysOf({ quiet, watermark, shards }: FlowStatus, now: number): MetricValues {
  const secondsSince = (time: number): number => Math.max(0, (now - time) / SECOND);
  const waitingSince = shards.reduce((oldest, shard) => Math.min(oldest, shard.waitingSince ?? Infinity), Infinity);
  return {
    WatermarkLag: quiet || watermark === null ? undefined : secondsSince(watermark),
    ShardWait: waitingSince === Infinity ? undefined : secondsSince(waitingSince),
  };
}
