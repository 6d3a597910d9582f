import type { ShardStatus } from '../../../protocol/reports.ts';
import type { RunningView } from '../../api.ts';
import { clock, duration } from '../format.ts';

export function shardName({ sources }: RunningView, { source, shard }: Pick<ShardStatus, 'source' | 'shard'>): string {
  const short = shard.replace(/^shardId-0*(?=\d)/, 'shard ');
  return sources.length > 1 ? `${source} ${short}` : short;
}

function whatWaits({ status, timeline }: RunningView): string {
  if (status.watermark === null || !timeline) return 'There is no watermark yet, so no window can close.';
  const at = (time: number): string => clock(time, timeline.to - timeline.from);
  const { next } = timeline;
  if (!next) return `The watermark is at ${at(status.watermark)}: the flow expects no event older than that.`;
  const left = duration(next.end - status.watermark);
  return `The window ${at(next.start)} – ${at(next.end)} closes when the watermark moves ${left} further.`;
}

function whatHolds(running: RunningView): string {
  const { status, sources } = running;
  const { heldBy } = status;
  if (!status.events && heldBy?.why !== 'unreachable') return 'Send events to start it.';
  if (!heldBy) {
    if (!status.quiet) return 'No shard is holding the watermark back.';
    return sources.every((source) => source.advance)
      ? 'Every shard is idle, so the watermark follows the clock.'
      : 'Every shard is idle, so the watermark stays put. Open windows have provisional rows until newer events come.';
  }
  const name = shardName(running, heldBy);
  const source = sources.find((candidate) => candidate.name === heldBy.source);
  const idle = `A shard is idle, and holds nothing back, after ${duration(source?.idleAfterMs ?? 0)} without events.`;
  return {
    slowest: `The watermark follows ${status.shards.length > 1 ? 'the slowest active shard, ' : ''}${name}. ${idle}`,
    silent: `The watermark waits for ${name}, which has sent nothing yet. ${idle}`,
    unread: `The watermark waits for ${name}, which has records that are not read yet.`,
    unreachable: `The watermark waits because Kinesis is not answering about ${name}.`,
  }[heldBy.why];
}

/** What the watermark is keeping open, and what is keeping the watermark. */
export function explain(running: RunningView): [string, string] {
  return [whatWaits(running), whatHolds(running)];
}
