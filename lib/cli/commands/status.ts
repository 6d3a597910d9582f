import { isoTime, SECOND } from '../../core/time.ts';
import type { Row } from '../../core/values.ts';
import { formatDuration } from '../../flow/duration.ts';
import { type Plan, sourcesOf } from '../../flow/plan.ts';
import type { FlowStatus, ShardStatus } from '../../protocol/reports.ts';
import { RowWriter } from '../output/row-writer.ts';
import { counted, printable, say } from '../output/terminal.ts';
import { type TargetOptions, withClient } from '../target.ts';

interface StatusOptions extends TargetOptions {
  json?: boolean;
  flowVersion?: number;
}

const AGE_UNITS: [suffix: string, seconds: number][] = [
  ['d', 86_400],
  ['h', 3600],
  ['m', 60],
];

function ago(time: number, now: number): string {
  const seconds = Math.max(0, (now - time) / SECOND);
  const [suffix, size] = AGE_UNITS.find(([, unit]) => seconds >= 2 * unit) ?? ['s', 1];
  return `${Math.floor(seconds / size)}${suffix} ago`;
}

function holdOf({ heldBy, quiet }: FlowStatus, plan: Plan): string | undefined {
  if (!heldBy) return quiet ? 'nothing: every shard is idle' : undefined;
  const idleAfter = sourcesOf(plan).find(({ name }) => name === heldBy.source)?.idle.afterMs;
  const reasons = {
    slowest: 'its events are the furthest behind',
    silent: `no event is coming from it, and it counts as idle only after idle.after${idleAfter === undefined ? '' : ` (${formatDuration(idleAfter)})`}`,
    unread: 'it has records that the ingest function has not read',
    unreachable: 'Kinesis could not be asked whether it has unread records',
  };
  return `${heldBy.shard} of "${heldBy.source}": ${reasons[heldBy.why]}`;
}

/** The lines above the table of shards. */
export function describeStatus(status: FlowStatus, plan: Plan, now: number): string[] {
  const { stopped, watermark, watermarkMovedAt, newestEventTime, steppedAt } = status;
  const moved = watermarkMovedAt === null ? '' : `, moved ${ago(watermarkMovedAt, now)}`;
  const facts: [label: string, text: string | null | undefined][] = [
    ['Flow', `${plan.name}, version ${status.version}`],
    ['STOPPED', stopped && `${ago(stopped.at, now)} (${stopped.code}): ${stopped.message}`],
    ['Last step', steppedAt === null ? 'none yet' : ago(steppedAt, now)],
    ['Watermark', watermark === null ? 'none yet' : isoTime(watermark) + moved],
    ['Held back by', holdOf(status, plan)],
    ['Newest event', newestEventTime === null ? null : isoTime(newestEventTime)],
    ['Read', `${counted(status.events, 'event')}: ${status.late} late, ${status.rejected} rejected`],
    ...status.unseenFields.map(({ source, field }): [string, string] => [
      'Never seen',
      `no event of "${source}" has had the field "${field}"; check its spelling and letter case`,
    ]),
  ];
  return facts.flatMap(([label, text]) => (text ? [label.padEnd(14) + printable(text)] : []));
}

function shardRow(
  { source, shard, state, watermark, events, lastEventAt, waitingSince }: ShardStatus,
  now: number,
): Row {
  return {
    source,
    shard,
    state,
    watermark: watermark === null ? '' : isoTime(watermark),
    events,
    'last event': lastEventAt === null ? '' : ago(lastEventAt, now),
    'unread since': waitingSince === null ? '' : ago(waitingSince, now),
  };
}

/** Exits 1 if the flow is stopped. */
export async function statusCommand(options: StatusOptions): Promise<number> {
  let stopped = false;
  await withClient(options, async (client) => {
    const status = await client.status({ version: options.flowVersion });
    const { plan } = client.deployment;
    stopped = status.stopped !== null;
    if (options.json) return say(JSON.stringify({ flow: plan.name, ...status }));
    const now = Date.now();
    say([...describeStatus(status, plan, now), ''].join('\n'));
    const out = await RowWriter.open('table');
    await out.write(status.shards.map((shard) => shardRow(shard, now)));
    await out.flush();
  });
  return stopped ? 1 : 0;
}
