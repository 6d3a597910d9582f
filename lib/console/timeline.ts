import { SECOND } from '../core/time.ts';
import { alignmentOf } from '../engine/windows/alignment.ts';
import { AlignedSlicing, type NumberedWindow } from '../engine/windows/slicing.ts';
import { type AlignedWindowPlan, type NodePlan, type Plan, sourcesOf } from '../flow/plan.ts';
import type { FlowStatus } from '../protocol/reports.ts';
import type { TimelineView, WindowLane } from './api.ts';

/** Of one node, on either side of the watermark. */
const MOST_WINDOWS = 60;
/** A shard far ahead runs off the edge, so that it cannot shrink the windows to nothing. */
const MOST_STEPS = 12;
const STEP_WITHOUT_WINDOWS = 10 * SECOND;

type Range = Pick<TimelineView, 'from' | 'to'>;

function alignedWindow(node: NodePlan): AlignedWindowPlan | undefined {
  return 'window' in node && 'size' in node.window ? node.window : undefined;
}

function firstOpen(window: AlignedWindowPlan, watermark: number): NumberedWindow | undefined {
  const slicing = new AlignedSlicing(window);
  const [, end] = slicing.endsAround(watermark);
  return slicing.firstWindow(slicing.sliceOf(end - 1), watermark);
}

function laneOf(node: NodePlan, range: Range, anchor: number, status: FlowStatus): WindowLane[] {
  if ('window' in node && node.window.type === 'session') {
    return [
      {
        node: node.name,
        windows: [],
        note: 'Each key has its own sessions. One closes as the watermark passes its end.',
      },
    ];
  }
  const window = alignedWindow(node);
  const next = window && firstOpen(window, anchor);
  if (!window || !next) return [];
  const alignment = alignmentOf(window);
  const watermark = status.watermark ?? -Infinity;
  const begunBy = Math.max(anchor, status.newestEventTime ?? anchor);
  const windows: WindowLane['windows'] = [];
  for (let index = next.index - MOST_WINDOWS; index < next.index + MOST_WINDOWS; index++) {
    const [start, end] = [alignment.start(index), alignment.end(index)];
    if (end <= Math.max(range.from, start, windows.at(-1)?.end ?? -Infinity) || start >= range.to) continue;
    const passed = end + node.latenessMs > watermark ? 'revisable' : 'closed';
    const coming = start > begunBy ? 'upcoming' : 'open';
    windows.push({ start, end, state: end > watermark ? coming : passed });
  }
  return [{ node: node.name, windows }];
}

/** The range moves a whole step at a time, so that between steps it is the watermark that is seen to move. */
function rangeAround(plan: Plan, anchor: number, newest: number): Range {
  const window = plan.nodes.map(alignedWindow).find(Boolean);
  const disorder = Math.max(...sourcesOf(plan).map(({ time }) => (time.mode === 'event' ? time.outOfOrderness : 0)));
  const gaps = plan.nodes.map((node) => ('window' in node && 'gapMs' in node.window ? node.window.gapMs : 0));
  const plainStep = Math.max(disorder, ...gaps) || STEP_WITHOUT_WINDOWS;
  const plainStart = Math.floor(anchor / plainStep) * plainStep;
  const [last, next] = window ? new AlignedSlicing(window).endsAround(anchor) : [plainStart, plainStart + plainStep];
  const step = next - last;
  const usual = Math.max(1, Math.ceil(disorder / step));
  // Overlapping windows span several steps, and should be seen whole.
  const overlap = Math.ceil((last - ((window && firstOpen(window, anchor))?.start ?? last)) / step);
  const ahead = Math.min(Math.max(usual, overlap, Math.ceil((newest - next) / step)), usual + MOST_STEPS);
  const behind = Math.max(Math.ceil(ahead / 2), Math.min(overlap + 1, MOST_STEPS));
  return { from: last - behind * step, to: next + ahead * step };
}

/** The windows around the watermark. Undefined until some event has given the flow a time. */
export function timelineOf(plan: Plan, status: FlowStatus): TimelineView | undefined {
  const marks = status.shards.flatMap(({ watermark }) => watermark ?? []);
  const anchor = status.watermark ?? (marks.length ? Math.min(...marks) : status.newestEventTime);
  if (anchor === null) return undefined;
  const range = rangeAround(plan, anchor, Math.max(status.newestEventTime ?? anchor, ...marks));
  const lanes = plan.nodes.flatMap((node) => laneOf(node, range, anchor, status));
  const open = lanes.flatMap(({ windows }) => windows.filter(({ state }) => state === 'open'));
  return { ...range, lanes, next: open.sort((a, b) => a.end - b.end).at(0) };
}
