import { isDeepStrictEqual } from 'node:util';
import type { Client } from '../client/index.ts';
import { messageOf } from '../core/errors.ts';
import type { Program } from '../flow/plan.ts';
import type { LiveView } from './api.ts';
import { RequestError } from './http.ts';
import { sameJson } from './json-data.ts';
import { LiveSession } from './live-session.ts';
import { SampleSending } from './sample-sending.ts';
import type { Samples } from './samples.ts';

const STATUS_EVERY_MS = { embedded: 250, dev: 250, stack: 2000 };

export type LiveTarget = { name: string } & (
  | { kind: 'embedded'; shards: number }
  /** A `dev` that is started again has other ports, so `find` looks for it anew. */
  | { kind: 'dev'; client: Client; find(): Promise<Client> }
  | { kind: 'stack'; client: Client }
);

interface Run {
  client: Client;
  session: LiveSession;
  /** What an embedded `dev` was started with. */
  program?: Program;
  problem?: string;
  sending?: SampleSending;
  end(): unknown;
}

/** Owns what the Live view watches. An embedded `dev` starts when a page first looks, and again when the flow changes. */
export class Live {
  private run: Run | undefined;
  private changing: Promise<unknown> = Promise.resolve();

  /** `runnable` gives the flow as the file has it, or why it cannot run. */
  constructor(
    private readonly target: LiveTarget,
    private readonly runnable: () => Promise<Program | string>,
  ) {
    if (target.kind !== 'embedded') this.watch(target.client);
  }

  get session(): LiveSession | undefined {
    return this.run?.session;
  }

  async view(): Promise<LiveView> {
    const { target } = this;
    const notes = await this.inTurn(() => this.followFile());
    const { run } = this;
    const seen = await run?.session.view();
    if (target.kind === 'dev' && !seen?.running) await this.inTurn(() => this.reconnect(target.find));
    return {
      target: target.name,
      canSend: target.kind !== 'stack',
      canRestart: target.kind === 'embedded',
      notes: [...notes, ...(seen?.notes ?? []), ...(run?.problem ? [run.problem] : [])],
      sending: run?.sending?.progress,
      running: seen?.running,
    };
  }

  /** Returns once sending has begun. */
  send(samples: Samples, seconds: number): void {
    const { run } = this;
    if (this.target.kind === 'stack') throw new RequestError(403, 'The console sends nothing to a deployed stack.');
    if (!run || run.sending) throw new RequestError(409, run ? 'The sample is being sent.' : 'Nothing is running.');
    run.problem = undefined;
    run.sending = new SampleSending(run.client, samples, seconds);
    run.sending.done
      .then(() => undefined, messageOf)
      .then((problem) => Object.assign(run, { sending: undefined, problem: problem ?? run.problem }));
  }

  /** The next look starts an empty `dev`. */
  async restart(): Promise<void> {
    if (this.target.kind !== 'embedded') throw new RequestError(403, 'The console restarts only its own dev.');
    await this.close();
  }

  close(): Promise<void> {
    return this.inTurn(() => this.endRun());
  }

  private inTurn<T>(work: () => Promise<T>): Promise<T> {
    const result = this.changing.then(work);
    this.changing = result.catch(() => undefined);
    return result;
  }

  private watch(client: Client, more: Partial<Run> = {}): void {
    const session = new LiveSession(client, STATUS_EVERY_MS[this.target.kind]);
    this.run = { client, session, end: () => client.close(), ...more };
  }

  private async followFile(): Promise<string[]> {
    const program = await this.runnable();
    if (this.target.kind !== 'embedded') {
      const same = typeof program !== 'string' && sameJson(program.plan, this.session?.plan);
      return same ? [] : ['What is running differs from the flow in the file.'];
    }
    if (typeof program === 'string') return [this.run ? `${program} This is its last valid version.` : program];
    if (isDeepStrictEqual(program, this.run?.program)) return [];
    await this.endRun();
    const { startDev } = await import('../local/dev/index.ts');
    const onProblem = (problem: string): void => {
      if (this.run) this.run.problem = problem;
    };
    const dev = await startDev(program, { shards: this.target.shards, onProblem });
    this.watch(dev.client, { program, end: dev.stop });
    return [];
  }

  private async reconnect(find: () => Promise<Client>): Promise<void> {
    // Until there is one again, the view says that the last cannot be reached.
    const client = await find().catch(() => undefined);
    if (!client) return;
    await this.endRun();
    this.watch(client);
  }

  private async endRun(): Promise<void> {
    const { run } = this;
    this.run = undefined;
    run?.sending?.stop();
    await run?.end();
  }
}
