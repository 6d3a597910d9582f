import { DAY, SECOND } from '../core/time.ts';
import type { SourcePlan, TimePlan } from '../flow/plan.ts';
import type { Frame } from './stages/frame.ts';

/** Covers skew between the clocks of Kinesis and the functions, where the flow allows for no disorder of its own. */
const CLOCK_MARGIN = SECOND;

/** The furthest that a source's watermark may be at this time: no event still to arrive in good order is behind it. */
export function clockWatermark({ time }: SourcePlan, now: number): number {
  return now - (time.mode === 'event' ? time.outOfOrderness : CLOCK_MARGIN);
}

/** How far one shard's, or one file's, events have come. */
export class ShardClock {
  watermark = -Infinity;
  /** The latest event time that is not dated over a day ahead. */
  newest = -Infinity;
  private readonly allowance: number;
  private readonly producerStatesIt: boolean;

  constructor(time: TimePlan) {
    this.allowance = time.mode === 'event' ? time.outOfOrderness : 0;
    this.producerStatesIt = time.mode === 'producer';
  }

  reset(): void {
    this.watermark = -Infinity;
    this.newest = -Infinity;
  }

  /** Returns where it stopped: the batch's end, or with `stopAtStraggler` the next event behind the watermark. */
  observe(frame: Frame, arrivals: Float64Array, stated: Float64Array, from: number, stopAtStraggler: boolean): number {
    const { times, counted, count } = frame;
    const claims = this.producerStatesIt ? stated : times;
    const { allowance } = this;
    let { watermark, newest } = this;
    let i = from;
    for (; i < count; i++) {
      if (!counted[i]) continue;
      const time = times[i];
      if (stopAtStraggler && time < watermark && i > from) break;
      const arrival = arrivals[i];
      const claim = claims[i];
      if (time > arrival + DAY || claim > arrival + DAY) continue;
      if (time > newest) newest = time;
      const reached = Math.min(claim, arrival) - allowance;
      if (reached > watermark) watermark = reached;
    }
    this.watermark = watermark;
    this.newest = newest;
    return i;
  }
}
