import type { Deployment } from '../../aws/deployment.ts';
import { createFireHandler } from '../../aws/fire-handler.ts';
import { createIngestHandler } from '../../aws/ingest-handler.ts';
import type { LogEntry } from '../../aws/telemetry.ts';
import type { AwsClients } from '../../client/client.ts';
import { messageOf } from '../../core/errors.ts';
import { SECOND } from '../../core/time.ts';
import type { Program } from '../../flow/plan.ts';
import type { ResultRow } from '../../protocol/ports.ts';
import type { FireReport } from '../../protocol/reports.ts';
import type { ProtocolSettings } from '../../protocol/settings.ts';
import { type Checkpoints, KEEP_MS } from './directory.ts';
import { Job } from './job.ts';
import { lambdaContext } from './lambda.ts';
import { Poller } from './poller.ts';

const SCHEDULE_MS = SECOND;

const DEV_SETTINGS: Partial<ProtocolSettings> = {
  // The lease of a killed process is all that delays the next one.
  leaseMs: SECOND,
  // The schedule comes sooner than any deadline worth waiting for.
  lingerMs: 0,
  stateTtlMs: KEEP_MS,
};

export interface DevListeners {
  /** Rows that were just stored. One without `row` was withdrawn. */
  onRows?(rows: ResultRow[]): void;
  onFired?(report: FireReport): void;
  /** A stop, failure or warning. Each is told once, however often the work is retried. */
  onProblem?(message: string): void;
}

/** Does Lambda's part: it calls the real handlers for each batch, nudge and tick of the schedule. */
export class Functions {
  private readonly stopping = new AbortController();
  private readonly polling: Job;
  private readonly firing: Job;
  private readonly schedule: NodeJS.Timeout;
  private readonly told = new Set<unknown>();
  private pollAgain = false;

  constructor(
    program: Program,
    deployment: Deployment,
    aws: AwsClients,
    checkpoints: Checkpoints,
    private readonly listeners: DevListeners,
  ) {
    const stopping = this.stopping.signal;
    const shared = {
      ...aws,
      resources: deployment,
      settings: DEV_SETTINGS,
      nudge: async (): Promise<void> => this.firing.request(),
      log: (entry: LogEntry): void => this.log(entry),
    };
    const ingest = createIngestHandler({ ...shared, plan: program.plan });
    const fire = createFireHandler({ ...shared, program, onRows: listeners.onRows });
    const poller = new Poller({
      kinesis: aws.kinesis,
      streams: Object.values(deployment.streams),
      version: program.plan.version,
      checkpoints,
      stopping,
      deliver: (event) => ingest(event, lambdaContext('ingest', stopping)),
    });
    this.polling = new Job(() =>
      poller.drain().catch((error: Error & { code?: string }) => {
        this.pollAgain = true;
        this.log({ level: 'ERROR', message: 'Polling failed', reason: messageOf(error), code: error.code });
        throw error;
      }),
    );
    this.firing = new Job(async () => {
      if (stopping.aborted) return;
      const report = await fire({}, lambdaContext('fire', stopping));
      listeners.onFired?.(report);
    });
    this.schedule = setInterval(() => this.tick(), SCHEDULE_MS);
    this.poll();
    this.firing.request();
  }

  /** Kinesis is in this process and says when to look, so an idle stream is not polled. */
  poll(): void {
    this.pollAgain = false;
    this.polling.request();
  }

  /** Waits until what the streams hold now has been ingested and fired. Rejects if either fails. */
  async settled(): Promise<void> {
    await this.polling.run();
    await this.firing.run();
  }

  async stop(): Promise<void> {
    clearInterval(this.schedule);
    this.stopping.abort();
    await this.polling.idle();
    await this.firing.idle();
  }

  private tick(): void {
    if (this.pollAgain) this.poll();
    this.firing.request();
  }

  private log({ level, message, reason, code }: LogEntry): void {
    const identity = code ?? reason ?? message;
    if (level === 'INFO' || this.stopping.signal.aborted || this.told.has(identity)) return;
    this.told.add(identity);
    this.listeners.onProblem?.(reason ? `${message}${code ? ` (${code})` : ''}: ${reason}` : message);
  }
}
