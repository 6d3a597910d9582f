import { DEFAULT_BATCHING_WINDOW_SECONDS } from '../../aws/defaults.ts';
import { InputError } from '../../core/errors.ts';
import { MINUTE, SECOND } from '../../core/time.ts';
import { type NodePlan, type Program, sourcesOf } from '../../flow/plan.ts';
import type { EventLine } from '../file-events.ts';
import { billOf, type Charge } from './bill.ts';
import { meterLongWindows } from './long-windows.ts';
import { MANAGED_FLINK_MINIMUM } from './prices.ts';
import { identifyingFields, templateOf } from './sample.ts';
import { Simulation } from './simulation.ts';
import { MAX_RECORD_BYTES, meanBytes, shardsNeeded, type Traffic } from './traffic.ts';

const MAX_RATE = 200_000;
const MAX_SHARDS = 200;
const SPANS_IN_MINUTES = [1440, 360, 60, 30, 10, 5, 2];
/** The longest span within these is simulated, and at least a minute. */
const EFFORT = { events: 300_000, batches: 2000 };

export interface EstimateOptions {
  /** Events a second, shared among the sources in proportion to their samples. */
  rate: number;
  /** Seconds. */
  batchingWindow?: number;
  /** Of each stream. Default: as many as its rate needs. */
  shards?: number;
  linesPerRecord?: number;
  onProgress?(share: number): void;
}

/** Amounts are US dollars a month. */
export interface Estimate {
  rate: number;
  batchingWindow: number;
  linesPerRecord: number;
  streams: { source: string; shards: number; shardsNeeded: number }[];
  metered: { minutes: number; events: number; rows: number; rejected: number };
  /** Fields that were given new values on each pass through the sample. */
  freshFields: string[];
  charges: Charge[];
  /** Lambda, DynamoDB and CloudWatch: what takes the place of Managed Flink. */
  processing: number;
  kinesis: number;
  total: number;
  managedFlinkMinimum: number;
}

/** Waiting for stragglers delays the bill without changing it. Restamped events are plain UTF-8 lines. */
function forRestampedEvents(node: NodePlan): NodePlan {
  if (node.type !== 'source') return node;
  const { time, format } = node;
  return {
    ...node,
    format: format === 'csv' ? format : 'json',
    encoding: undefined,
    time: time.mode === 'event' ? { ...time, outOfOrderness: Math.min(time.outOfOrderness, SECOND) } : time,
  };
}

function trafficOf({ plan }: Program, samples: Map<string, EventLine[]>, options: EstimateOptions): Traffic[] {
  const { rate, linesPerRecord = 1 } = options;
  if (rate > MAX_RATE) throw new InputError(`The rate can be at most ${MAX_RATE} events a second.`);
  const sampled = [...samples.values()].reduce((total, events) => total + events.length, 0);
  const ids = identifyingFields(plan);
  return sourcesOf(plan).map((source) => {
    const sample = (samples.get(source.name) ?? []).map((event) => templateOf(event, source, ids));
    if (rate > 0 && !sample.length) throw new InputError(`Source "${source.name}" needs a sample with some events.`);
    if (meanBytes(sample) * linesPerRecord > MAX_RECORD_BYTES) {
      throw new InputError(`With ${linesPerRecord} of these events, a record is over Kinesis's limit of 1 MiB.`);
    }
    const load = { source: source.name, sample, linesPerRecord, rate: rate && (rate * sample.length) / sampled };
    const needed = shardsNeeded(load);
    if (needed > MAX_SHARDS) {
      throw new InputError(
        `Source "${source.name}" would need ${needed} shards; at most ${MAX_SHARDS} can be simulated.`,
      );
    }
    return { ...load, shards: options.shards ?? needed };
  });
}

/** Runs the real handlers on the samples, repeated and restamped to the rate, and prices what they use. */
export async function estimate(
  program: Program,
  samples: Map<string, EventLine[]>,
  options: EstimateOptions,
): Promise<Estimate> {
  const { rate, batchingWindow = DEFAULT_BATCHING_WINDOW_SECONDS, linesPerRecord = 1 } = options;
  const traffic = trafficOf(program, samples, options);
  const shards = traffic.reduce((total, one) => total + one.shards, 0);
  // Lambda polls a shard once a second.
  const batchSeconds = Math.max(1, batchingWindow);
  const batchesPerSecond = Math.max(Math.min(rate, shards / batchSeconds), shards / 60);
  const affordable = Math.min(EFFORT.events / rate, EFFORT.batches / batchesPerSecond) / 60;
  const batchMinutes = Math.ceil(batchSeconds / 60);
  const minutes = Math.max(batchMinutes, SPANS_IN_MINUTES.find((span) => span <= affordable) ?? 1);
  const scenario = {
    program: { ...program, plan: { ...program.plan, nodes: program.plan.nodes.map(forRestampedEvents) } },
    traffic,
    batchMs: batchSeconds * SECOND,
    scheduleMs: MINUTE,
    warmUpMs: Math.max(batchMinutes, Math.floor(minutes / 4)) * MINUTE,
    spanMs: minutes * MINUTE,
  };
  const usage = await new Simulation(scenario).run(options.onProgress);
  if (rate > 0) await meterLongWindows(scenario, usage);

  const charges = billOf(usage, shards);
  const sum = (some: Charge[]): number => some.reduce((total, { dollars }) => total + dollars, 0);
  return {
    rate,
    batchingWindow,
    linesPerRecord,
    streams: traffic.map((one) => ({ source: one.source, shards: one.shards, shardsNeeded: shardsNeeded(one) })),
    metered: { minutes, events: usage.events, rows: usage.rows, rejected: usage.rejected },
    freshFields: identifyingFields(program.plan),
    charges,
    processing: sum(charges.filter(({ service }) => service !== 'Kinesis')),
    kinesis: sum(charges.filter(({ service }) => service === 'Kinesis')),
    total: sum(charges),
    managedFlinkMinimum: MANAGED_FLINK_MINIMUM,
  };
}
