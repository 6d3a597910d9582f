import type { Input } from '../decode/input.ts';
import type { Plan } from '../flow/plan.ts';
import { Graph } from './graph.ts';
import { Windowed } from './operators/windowed.ts';
import { type Payload, WholeEventWriter } from './payload.ts';
import type { SourceStage } from './stages/source-stage.ts';

export interface Combined {
  /** For `Engine.absorb`. Empty if no event reached a node. */
  payload: Uint8Array;
  events: number;
  rejected: number;
  /** Events that travel whole, the rejected included. */
  whole: number;
  /** Some event gives a row without waiting for the watermark: it may revise one, or go straight to an output. */
  urgent: boolean;
  /** What these events alone make of the shard's watermark and newest event time. */
  watermark: number;
  newest: number;
  nextLine: number;
  unseenFields: string[];
}

/** Turns one source's batches into partials, with the decoding and folding that the engine itself uses. */
export class Combiner {
  private readonly graph: Graph;
  private readonly stage: SourceStage;

  constructor(plan: Plan, source: string) {
    this.graph = new Graph({ plan, processes: {} });
    this.stage = this.graph.source(source);
  }

  /**
   * An event is folded only if the flow's watermark, which will not pass `floor`, leaves all of its windows open.
   * Without a floor every event travels whole. The input is of one lane. Past `mostWhole` whole events it gives up,
   * and must not be used again.
   */
  combine(input: Input, floor: number | undefined, mostWhole = Infinity): Combined | undefined {
    const { stage } = this;
    const whole = new WholeEventWriter();
    const urgentBefore = stage.hasOutputs ? Infinity : (floor ?? -Infinity);
    let [events, rejected, urgent] = [0, 0, false];
    stage.clock.reset();
    for (const _ of stage.batches(input)) {
      events += stage.count;
      rejected += stage.rejected.size;
      stage.observe(0, false);
      for (const i of stage.withhold(floor)) {
        whole.add(stage.decoder, i);
        urgent ||= Number.isFinite(stage.times[i]) && stage.times[i] < urgentBefore;
      }
      if (whole.count > mostWhole) return undefined;
      stage.deliverEvents(0, stage.count);
    }
    const partials: Payload[0] = [];
    for (const { stateKey, operator } of this.graph.stateful) {
      if (!(operator instanceof Windowed) || operator.size === 0) continue;
      partials.push([stateKey, operator.save()]);
      operator.clear();
    }
    const { clock, decoder, unseenFields } = stage;
    return {
      payload: whole.finish(partials),
      events,
      rejected,
      whole: whole.count,
      urgent,
      watermark: clock.watermark,
      newest: clock.newest,
      nextLine: decoder.lines.nextLine,
      unseenFields,
    };
  }

  /** Whether any node could have rows once the flow's watermark has risen from one value to the other. */
  mayBeDue(from: number, to: number): boolean {
    return to > from && this.graph.stateful.some(({ operator }) => operator.nextDue(from) <= to);
  }
}
