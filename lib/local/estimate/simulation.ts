import type { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import type { KinesisClient } from '@aws-sdk/client-kinesis';
import type { Context } from 'aws-lambda';
import { FUNCTION_DEFAULTS, METRICS } from '../../aws/defaults.ts';
import { createFireHandler, type FireHandler, type FireHandlerOptions } from '../../aws/fire-handler.ts';
import { createIngestHandler, type IngestHandler } from '../../aws/ingest-handler.ts';
import type { LogEntry } from '../../aws/telemetry.ts';
import { TidemarkError } from '../../core/errors.ts';
import { SECOND } from '../../core/time.ts';
import type { Program } from '../../flow/plan.ts';
import { ASSUMED, MEMORY_MB_PER_CORE } from './assumptions.ts';
import { MeteredTables, TABLES } from './metered-tables.ts';
import { Scheduler } from './scheduler.ts';
import { SimulatedStreams } from './simulated-streams.ts';
import { ShardFeed, streamName, type Traffic } from './traffic.ts';
import { Usage } from './usage.ts';

/** Mid-minute and mid-hour, so that the edges of what is measured do not fall where windows close. */
const START = Date.UTC(2026, 0, 5, 0, 7, 30);
const PROGRESS_STEPS = 100;

export interface Scenario {
  program: Program;
  traffic: Traffic[];
  /** How often Lambda hands a shard's records to ingest. */
  batchMs: number;
  scheduleMs: number;
  warmUpMs: number;
  spanMs: number;
}

/** The real handlers on a simulated clock, called as Lambda would call them. */
export class Simulation {
  usage = new Usage(0);
  private readonly clock = new Scheduler(START);
  private readonly feeds: ShardFeed[];
  private readonly options: FireHandlerOptions;
  private readonly idleFires: FireHandler[] = [];
  private ids = 0;

  constructor(private readonly scenario: Scenario) {
    const { program, traffic } = scenario;
    this.feeds = traffic.flatMap((one) => Array.from({ length: one.shards }, (_, i) => new ShardFeed(one, i, START)));
    const tables = new MeteredTables(this);
    const streams = new SimulatedStreams(this.feeds, START);
    const dynamodb = { send: (command: object) => this.call(ASSUMED.dynamodbMs, () => tables.answer(command)) };
    const kinesis = {
      send: (command: object) => this.call(ASSUMED.kinesisMs, () => streams.answer(command, this.now())),
    };
    const streamNames = Object.fromEntries(traffic.map(({ source }) => [source, streamName(source)]));
    this.options = {
      program,
      resources: { ...TABLES, streams: streamNames, resultPartitions: 1 },
      stack: 'Estimate',
      dynamodb: dynamodb as unknown as DynamoDBClient,
      kinesis: kinesis as unknown as KinesisClient,
      nudge: () => this.call(ASSUMED.invokeMs, () => this.clock.start(ASSUMED.invokeMs, () => this.fire())),
      log: (entry) => this.log(entry),
      runtime: { now: () => this.now(), sleep: (ms) => this.clock.sleep(ms), uniqueId: () => this.uniqueId() },
    };
  }

  now(): number {
    return this.clock.now;
  }

  /** What was used after the warm-up. */
  async run(onProgress?: (share: number) => void): Promise<Usage> {
    const { program, batchMs, scheduleMs, warmUpMs, spanMs } = this.scenario;
    const ingest = createIngestHandler({ ...this.options, plan: program.plan });
    this.feeds.forEach((feed, i) => {
      this.every(batchMs, (batchMs * i) / this.feeds.length, () => this.drain(feed, ingest));
    });
    this.every(scheduleMs, SECOND / 2, async () => this.clock.start(0, () => this.fire()));

    await this.clock.runUntil(START + warmUpMs);
    this.usage = new Usage(spanMs);
    for (let step = 1; step <= PROGRESS_STEPS; step++) {
      await this.clock.runUntil(START + warmUpMs + (spanMs * step) / PROGRESS_STEPS);
      onProgress?.(step / PROGRESS_STEPS);
    }
    return this.usage;
  }

  private every(intervalMs: number, offsetMs: number, work: () => Promise<void>): void {
    this.clock.start(0, async () => {
      for (let due = START + Math.round(offsetMs); ; due += intervalMs) {
        await this.clock.sleep(due - this.now());
        await work();
      }
    });
  }

  private async drain(feed: ShardFeed, ingest: IngestHandler): Promise<void> {
    const until = this.now();
    for (let batch = feed.nextBatch(until, this.usage); batch; batch = feed.nextBatch(until, this.usage)) {
      const payload = batch;
      await this.invoke('ingest', (context) => ingest(JSON.parse(payload), context));
    }
  }

  /** A call that overlaps another gets a function of its own, with no warm state. */
  private async fire(): Promise<void> {
    const fire = this.idleFires.pop() ?? createFireHandler(this.options);
    const { rows, rejected, status } = await this.invoke('fire', (context) => fire({}, context));
    if (status?.stopped) throw new TidemarkError(`At this rate the flow stops: ${status.stopped.message}`);
    this.usage.rows += rows;
    this.usage.rejected += rejected;
    this.usage.logBytes += ASSUMED.platformLogBytes;
    this.idleFires.push(fire);
  }

  private async invoke<Result>(
    kind: 'ingest' | 'fire',
    handle: (context: Context) => Promise<Result>,
  ): Promise<Result> {
    const { memoryMb, timeoutSeconds } = FUNCTION_DEFAULTS[kind];
    const [start, account, outer] = [this.now(), { cpuMs: ASSUMED.sdkCpuMs }, this.clock.account];
    const getRemainingTimeInMillis = () => start + timeoutSeconds * SECOND - this.now();
    // Sleeping is what moves processor time from one account to another.
    await this.clock.sleep(0, account);
    const result = await handle({ awsRequestId: this.uniqueId(), getRemainingTimeInMillis } as Context);
    await this.clock.sleep(0, outer);
    const used = this.usage.functions[kind];
    used.calls++;
    used.ms += Math.ceil(this.now() - start + account.cpuMs * Math.max(1, MEMORY_MB_PER_CORE / memoryMb));
    return result;
  }

  private async call<Reply>(latencyMs: number, answer: () => Reply): Promise<Reply> {
    const { account } = this.clock;
    account.cpuMs += ASSUMED.sdkCpuMs;
    await this.clock.sleep(latencyMs, { cpuMs: 0 });
    try {
      return answer();
    } finally {
      await this.clock.sleep(0, account);
    }
  }

  private log(entry: LogEntry): void {
    this.usage.logBytes += Buffer.byteLength(JSON.stringify(entry));
    for (const name of Object.keys(METRICS)) if (entry[name] !== undefined) this.usage.metrics.add(name);
  }

  /** As long as a UUID. */
  private uniqueId(): string {
    return `${this.ids++}`.padStart(36, '0');
  }
}
