import { setImmediate as settle } from 'node:timers/promises';
import FlatQueue from 'flatqueue';

/** Whoever pays for the processor time of some work. */
export interface Account {
  cpuMs: number;
}

/** A simulated clock. It wakes one sleeper at a time, so it knows whose work is using the processor. */
export class Scheduler {
  /** The account of the work that is running. Sleeping keeps it. */
  account: Account = { cpuMs: 0 };
  private readonly sleepers = new FlatQueue<{ account: Account; wake(): void }>();
  private failure: { error: unknown } | undefined;

  constructor(public now: number) {}

  sleep(ms: number, account = this.account): Promise<void> {
    return new Promise((wake) => this.sleepers.push({ account, wake }, this.now + Math.max(0, ms)));
  }

  /** Starts work beside the rest. Its failure ends `runUntil`. */
  start(delayMs: number, work: () => Promise<void>): void {
    this.sleep(delayMs, { cpuMs: 0 })
      .then(work)
      .catch((error: unknown) => {
        this.failure ??= { error };
      });
  }

  async runUntil(end: number): Promise<void> {
    while ((this.sleepers.peekValue() ?? end) < end) {
      this.now = this.sleepers.peekValue() as number;
      const { account, wake } = this.sleepers.pop() as { account: Account; wake(): void };
      this.account = account;
      const before = process.cpuUsage();
      wake();
      await settle();
      const { user, system } = process.cpuUsage(before);
      account.cpuMs += (user + system) / 1000;
      if (this.failure) throw this.failure.error;
    }
    this.now = end;
  }
}
