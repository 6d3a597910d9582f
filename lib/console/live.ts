import { isDeepStrictEqual } from 'node:util';
import type { Client } from '../client/index.ts';
import { messageOf } from '../core/errors.ts';
import { type Program, sourcesOf } from '../flow/plan.ts';
import { type Dev, startDev } from '../local/dev/index.ts';
import { type EventLine, eventLines } from '../local/file-events.ts';
import type { LiveView } from './api.ts';
import { RequestError } from './http.ts';
import { sameJson } from './json-data.ts';
import { LiveSession } from './live-session.ts';
import { chunksOf, type Samples } from './samples.ts';

const STATUS_EVERY_MS = { dev: 250, stack: 2000 };

/** An embedded `dev` of the flow being edited, or something that already runs. */
export type LiveTarget = { name: string } & (
  | { kind: 'embedded'; shards: number }
  | { kind: 'dev' | 'stack'; client: Client }
);

/** The flow as the file has it, or why it cannot run. */
export type Runnable = () => Promise<Program | string>;

interface Run {
  client: Client;
  session: LiveSession;
  dev?: Dev;
  program?: Program;
  problem?: string;
  sending?: { sent: number; total: number; stopped: boolean };
}

/** Owns what the Live view watches. An embedded `dev` starts when a page first looks, and again when the flow changes. */
export class Live {
  private run: Run | undefined;
  private changing: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly target: LiveTarget,
    private readonly runnable: Runnable,
  ) {
    if (target.kind !== 'embedded') {
      this.run = { client: target.client, session: new LiveSession(target.client, STATUS_EVERY_MS[target.kind]) };
    }
  }

  get session(): LiveSession | undefined {
    return this.run?.session;
  }

  async view(): Promise<LiveView> {
    const { target } = this;
    const notes = await this.inTurn(() => this.follow());
    const { run } = this;
    const seen = await run?.session.view();
    return {
      target: target.name,
      canSend: target.kind !== 'stack',
      canRestart: target.kind === 'embedded',
      notes: [...notes, ...(seen?.notes ?? []), ...(run?.problem ? [run.problem] : [])],
      sending: run?.sending,
      running: seen?.running,
    };
  }

  /** Returns once sending has begun. Over 0 seconds, it goes as fast as it can. */
  async send(samples: Samples, seconds: number): Promise<void> {
    const { run } = this;
    if (this.target.kind === 'stack') throw new RequestError(403, 'The console sends nothing to a deployed stack.');
    if (!run || run.sending) throw new RequestError(409, run ? 'The sample is being sent.' : 'Nothing is running.');
    const sending = { sent: 0, total: 0, stopped: false };
    Object.assign(run, { sending, problem: undefined });
    const sources = sourcesOf(run.session.plan).map(async (source) => {
      const sample = samples.of(source.name);
      if (!sample) return;
      const lines: EventLine[][] = [];
      for await (const batch of eventLines(chunksOf(sample), source, sample.name)) lines.push(batch);
      const total = lines.reduce((sum, batch) => sum + batch.length, 0);
      sending.total += total;
      async function* untilStopped(): AsyncIterable<EventLine[]> {
        for (const line of lines.flat()) {
          if (sending.stopped) return;
          yield [line];
          sending.sent++;
        }
      }
      await run.client.sendLines(untilStopped(), { source: source.name, rate: seconds ? total / seconds : undefined });
    });
    Promise.allSettled(sources).then((outcomes) => {
      const failed = outcomes.find((outcome) => outcome.status === 'rejected');
      Object.assign(run, { sending: undefined, problem: failed && messageOf(failed.reason) });
    });
  }

  /** Stops the embedded `dev`, if there is one. The next look starts an empty one. */
  stop(): Promise<void> {
    return this.inTurn(() => this.stopDev());
  }

  private inTurn<T>(work: () => Promise<T>): Promise<T> {
    const result = this.changing.then(work);
    this.changing = result.catch(() => undefined);
    return result;
  }

  private async follow(): Promise<string[]> {
    const program = await this.runnable();
    if (this.target.kind !== 'embedded') {
      const same = typeof program !== 'string' && sameJson(program.plan, this.session?.plan);
      return same ? [] : ['What is running differs from the flow in the file.'];
    }
    if (typeof program === 'string') return [this.run ? `${program} This is its last valid version.` : program];
    if (isDeepStrictEqual(program, this.run?.program)) return [];
    await this.stopDev();
    const onProblem = (problem: string): void => {
      if (this.run) this.run.problem = problem;
    };
    const dev = await startDev(program, { shards: this.target.shards, onProblem });
    this.run = { dev, program, client: dev.client, session: new LiveSession(dev.client, STATUS_EVERY_MS.dev) };
    return [];
  }

  private async stopDev(): Promise<void> {
    const { run } = this;
    if (run?.sending) run.sending.stopped = true;
    if (!run?.dev) return;
    this.run = undefined;
    await run.dev.stop();
  }
}
