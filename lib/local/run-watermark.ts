import type { Engine } from '../engine/engine.ts';
import { clockWatermark } from '../engine/watermarks.ts';
import type { SourcePlan } from '../flow/plan.ts';

/** Combines the watermarks of a run's sources: the slowest holds the others back until it is idle or has ended. */
export class SourceWatermarks {
  private readonly heardAt = new Map<SourcePlan, number>();

  constructor(
    private readonly engine: Engine,
    sources: SourcePlan[],
    now: number,
  ) {
    for (const source of sources) this.heardAt.set(source, now);
  }

  heard(source: SourcePlan, now: number): void {
    this.heardAt.set(source, now);
  }

  /** The clock has jumped by this much, which is not to count as silence. */
  skip(ms: number): void {
    for (const [source, at] of this.heardAt) this.heardAt.set(source, at + ms);
  }

  ended(source: SourcePlan): void {
    this.heardAt.delete(source);
  }

  /** How far this source's events may take the watermark. */
  ceiling(source: SourcePlan, now: number): number {
    return Math.min(...this.active(now).flatMap((other) => (other === source ? [] : this.of(other, now))));
  }

  /** Where the watermark belongs, with no further event. */
  current(now: number): number {
    const active = this.active(now);
    const idle = [...this.heardAt.keys()];
    const follows = idle.length > 0 && idle.every((source) => source.idle.advance);
    const marks = active.length
      ? active.map((source) => this.of(source, now))
      : idle.map((source) => clockWatermark(source, now));
    return Math.max(this.engine.watermark, active.length || follows ? Math.min(...marks) : -Infinity);
  }

  private active(now: number): SourcePlan[] {
    return [...this.heardAt]
      .filter(([source, at]) => now === at || now - at < source.idle.afterMs)
      .map(([source]) => source);
  }

  /** Where time is the clock, no event can come from behind it, so there is no need to wait for idleness. */
  private of(source: SourcePlan, now: number): number {
    const { watermark } = this.engine.progress(source.name);
    const isClock = !('field' in source.time) && source.idle.advance;
    return isClock ? Math.max(watermark, clockWatermark(source, now)) : watermark;
  }
}
