import type { CSSProperties, ReactElement } from 'react';
import { DAY, HOUR, MINUTE, SECOND } from '../../../core/time.ts';
import type { ShardStatus } from '../../../protocol/reports.ts';
import type { RunningView, TimelineView, WindowLane } from '../../api.ts';
import { clock, count, date, duration, plural } from '../format.ts';
import { explain, shardName } from './explain.ts';

const TICK_STEPS = [
  ...[1, 10, 100, 250, 500],
  ...[SECOND, MINUTE].flatMap((unit) => [1, 2, 5, 10, 15, 30].map((n) => n * unit)),
  ...[1, 2, 3, 6, 12].map((n) => n * HOUR),
  ...[1, 2, 7, 14, 30, 90].map((n) => n * DAY),
];
const MOST_TICKS = 8;
/** Up to this many shards keep their places. More are sorted, so that the slowest are in view. */
const STEADY_SHARDS = 8;
/** Overlapping windows get at most this many rows. */
const MOST_LEVELS = 6;

class Scale {
  readonly span: number;
  constructor(private readonly range: Pick<TimelineView, 'from' | 'to'>) {
    this.span = range.to - range.from;
  }

  at(time: number): string {
    return `${100 * Math.min(1, Math.max(0, (time - this.range.from) / this.span))}%`;
  }

  between(start: number, end: number): CSSProperties {
    return { left: this.at(start), right: `calc(100% - ${this.at(end)})` };
  }

  label(time: number): string {
    return clock(time, this.span);
  }

  ticks(): number[] {
    const least = this.span / MOST_TICKS;
    const step = TICK_STEPS.find((size) => size >= least) ?? Math.ceil(least / DAY) * DAY;
    const first = Math.ceil((this.range.from + this.span / 40) / step) * step;
    return Array.from(
      { length: Math.ceil((this.range.to - this.span / 40 - first) / step) },
      (_, i) => first + i * step,
    );
  }
}

function Windows({ lane, scale }: { lane: WindowLane; scale: Scale }): ReactElement {
  const ends: number[] = [];
  const placed = lane.windows.map((window) => {
    const free = ends.findIndex((end) => end <= window.start);
    const level = free < 0 ? ends.length : free;
    ends[level] = window.end;
    return { ...window, level };
  });
  const levels = Math.min(ends.length, MOST_LEVELS);
  const height = levels > 2 ? 15 : 26;
  return (
    <div className="lane">
      <span className="lane-name">
        <strong>{lane.node}</strong> <span className="faint">windows</span>
      </span>
      <div className="track" style={{ height: Math.max(26, levels * height) }}>
        {lane.note && <span className="track-note">{lane.note}</span>}
        {placed.map(({ start, end, state, level }) => (
          <div
            key={`${start} ${end}`}
            className={`window ${state}`}
            style={{ ...scale.between(start, end), top: (level % levels) * height, height: height - 2 }}
            title={`${scale.label(start)} – ${scale.label(end)}: ${state}`}
          >
            {ends.length <= MOST_LEVELS && <span>{state}</span>}
          </div>
        ))}
      </div>
    </div>
  );
}

function holds({ status: { heldBy, events } }: RunningView, shard: ShardStatus): boolean {
  return events > 0 && heldBy?.source === shard.source && heldBy.shard === shard.shard;
}

function Shard({ running, shard, scale }: { running: RunningView; shard: ShardStatus; scale: Scale }): ReactElement {
  const { watermark, state } = shard;
  const holding = holds(running, shard);
  const allowance = running.sources.find(({ name }) => name === shard.source)?.outOfOrderness ?? 0;
  const lead = (watermark ?? 0) - (running.status.watermark ?? Infinity);
  const remark = { idle: 'idle', ended: 'ended', new: 'silent', active: lead > 0 ? `${duration(lead)} ahead` : '' }[
    state
  ];
  return (
    <li className={`lane shard ${holding ? 'holding' : state}`}>
      <span className="lane-name">
        {shardName(running, shard)} <span className="faint">{plural(shard.events, 'event')}</span>
      </span>
      <div className="track" title={watermark === null ? undefined : `Its watermark is at ${scale.label(watermark)}`}>
        {watermark === null ? (
          <span className="track-note">no events yet</span>
        ) : (
          <>
            <div className="allowance" style={scale.between(watermark, watermark + allowance)} />
            <div className="progress" style={scale.between(-Infinity, watermark)} />
          </>
        )}
      </div>
      <span className="lane-remark">
        {holding ? <span className="tag warning">holds the watermark</span> : <span className="faint">{remark}</span>}
      </span>
    </li>
  );
}

function inOrderOfInterest(running: RunningView): ShardStatus[] {
  const { shards } = running.status;
  if (shards.length <= STEADY_SHARDS) return shards;
  const rank = (shard: ShardStatus): number =>
    holds(running, shard) ? -1 : ['new', 'active', 'idle', 'ended'].indexOf(shard.state);
  return shards.toSorted((a, b) => rank(a) - rank(b) || (a.watermark ?? 0) - (b.watermark ?? 0));
}

export function Timeline({ running }: { running: RunningView }): ReactElement {
  const { status, timeline } = running;
  const scale = new Scale(timeline ?? { from: 0, to: 1 });
  const [headline, detail] = explain(running);
  const idle = status.shards.filter((shard) => shard.state === 'idle').length;
  return (
    <section className="panel timeline" aria-label="Timeline">
      <p className="explanation">
        <strong>{headline}</strong> <span>{detail}</span>
      </p>
      <div className="lanes">
        {timeline && (
          <div className="lane axis">
            <span className="lane-name faint">{date(status.watermark ?? timeline.from)}, UTC</span>
            <div className="track">
              {scale.ticks().map((time) => (
                <span key={time} className="tick" style={{ left: scale.at(time) }}>
                  {scale.label(time)}
                </span>
              ))}
            </div>
          </div>
        )}
        {timeline?.lanes.map((lane) => (
          <Windows key={lane.node} lane={lane} scale={scale} />
        ))}
        {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
        <ul aria-label="Shards" tabIndex={0}>
          {inOrderOfInterest(running).map((shard) => (
            <Shard key={`${shard.source} ${shard.shard}`} running={running} shard={shard} scale={scale} />
          ))}
        </ul>
        {timeline && status.watermark !== null && (
          <div className="lane tide">
            <div className="track">
              <div className="water" style={{ width: scale.at(status.watermark) }}>
                <span>Watermark {scale.label(status.watermark)}</span>
              </div>
            </div>
          </div>
        )}
      </div>
      <p className="legend faint">
        <span>
          <i className="key-progress" /> a shard’s own watermark
        </span>
        <span>
          <i className="key-allowance" /> the wait for out-of-order events, up to its newest
        </span>
        <span>
          <i className="key-water" /> behind the flow’s watermark, where windows close
        </span>
        <span className="end">
          {plural(status.shards.length, 'shard')}, {count(idle)} idle
        </span>
      </p>
    </section>
  );
}
