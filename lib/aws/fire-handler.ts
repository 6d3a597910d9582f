import type { KinesisClient } from '@aws-sdk/client-kinesis';
import middy, { type MiddyfiedHandler } from '@middy/core';
import type { Program } from '../flow/plan.ts';
import { Fire } from '../protocol/fire.ts';
import type { FirePorts, ResultRow } from '../protocol/ports.ts';
import type { FireReport } from '../protocol/reports.ts';
import { DEFAULT_SETTINGS } from '../protocol/settings.ts';
import { dynamoClient, kinesisClient } from './clients.ts';
import type { Retention } from './environment.ts';
import { FireMonitor } from './fire-monitor.ts';
import { type HandlerOptions, observed, runtimeOf } from './invocation.ts';
import { DynamoKeptEvents } from './kept-events.ts';
import { DynamoLease } from './lease.ts';
import { notifier, type Publisher } from './notify.ts';
import { DynamoResults } from './results.ts';
import { DynamoStateStore } from './state-store.ts';
import { KinesisStreams } from './streams.ts';
import { Telemetry } from './telemetry.ts';

const LIVE_KEYS_PER_MB = 1000;

export interface FireHandlerOptions extends HandlerOptions {
  program: Program;
  kinesis?: KinesisClient;
  retention?: Retention;
  /** Is sent each row after it is stored. */
  publisher?: Publisher;
  /** Sees rows and withdrawals after they are stored, at least once. */
  onRows?(rows: ResultRow[]): void;
}

/** The event is ignored: a nudge and a tick of the schedule mean the same. */
export type FireHandler = MiddyfiedHandler<unknown, FireReport>;

/** The handler holds the warm state, so it serves one call at a time, as in Lambda. */
export function createFireHandler(options: FireHandlerOptions): FireHandler {
  const telemetry = new Telemetry(options.program.plan, options);
  const monitor = new FireMonitor(telemetry);
  const memoryMb = Number(process.env.AWS_LAMBDA_FUNCTION_MEMORY_SIZE);
  const liveKeys = memoryMb ? memoryMb * LIVE_KEYS_PER_MB : DEFAULT_SETTINGS.liveKeys;
  const fire = new Fire(options.program, portsOf(options, monitor), {
    ...DEFAULT_SETTINGS,
    liveKeys,
    ...options.settings,
  });

  return middy<unknown, FireReport>()
    .use(observed(telemetry, { Running: 0 }))
    .handler(async (_event, context) => {
      const runtime = runtimeOf(context, options.runtime);
      const report = await fire.run(runtime);
      monitor.report(report, runtime.now());
      return report;
    });
}

function portsOf(options: FireHandlerOptions, monitor: FireMonitor): FirePorts {
  const { program, resources, nudge, retention, publisher, onRows } = options;
  const { dynamodb = dynamoClient(), kinesis = kinesisClient() } = options;
  const { version } = program.plan;
  const publish = publisher && notifier(program.plan, resources.resultsTable, publisher);
  return {
    nudge,
    state: new DynamoStateStore(dynamodb, resources.stateTable),
    lease: new DynamoLease(dynamodb, resources.stateTable, version),
    streams: new KinesisStreams(kinesis, resources.streams, {
      onProbeError: (error, source, shard) => monitor.probeFailed(error, source, shard),
    }),
    results: new DynamoResults(dynamodb, {
      table: resources.resultsTable,
      version,
      partitions: resources.resultPartitions,
      retentionMs: retention?.resultsMs,
      async notify(written) {
        onRows?.(written.map(({ row }) => row));
        await publish?.(written);
      },
    }),
    kept: new DynamoKeptEvents(dynamodb, { table: resources.keptTable, version, retentionMs: retention?.keptMs }),
  };
}
