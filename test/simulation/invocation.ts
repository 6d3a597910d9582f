import { MINUTE, SECOND } from '../../lib/core/time.ts';
import type { Runtime } from '../../lib/protocol/ports.ts';
import type { Fault, World } from './world.ts';

export const LONGEST_DELAY = 20 * SECOND;

export class InjectedError extends Error {}

/** A function's execution environment. Work that one invocation leaves behind goes on until it crashes. */
export interface Sandbox {
  skew: number;
  crashed: boolean;
  /** Ends the invocation that is running, whichever one's work crashed. */
  onCrash(): void;
}

/** One call of a function: its clock, and the unreliable network between it and the services. */
export class Invocation implements Runtime {
  readonly startedAt: number;
  readonly deadline: number;
  /** The next message to or from a service takes this much longer. */
  delay = 0;
  private ids = 0;

  constructor(
    readonly world: World,
    readonly name: string,
    private readonly sandbox: Sandbox,
    /** No fault strikes it. */
    private readonly lucky: boolean,
  ) {
    this.startedAt = world.now;
    const spare = this.strikes('short of time') ? world.random.int(1, 150) : MINUTE;
    this.deadline = world.now + world.settings.reserveMs + spare;
  }

  now = () => this.world.now + this.sandbox.skew;
  remainingMs = () => this.deadline - this.world.now;
  uniqueId = () => `${this.name}.${this.ids++}`;
  sleep = (ms: number) => new Promise<void>((resolve) => this.later(Math.max(0, ms), resolve));

  strikes(fault: Fault): boolean {
    return !this.lucky && this.world.strikes(fault);
  }

  /** Carries out `effect` at some later moment, perhaps twice or not at all, and replies later still, or never. */
  call<T>(kind: 'read' | 'write', label: () => string, effect: () => Promise<T>): Promise<T> {
    const { world } = this;
    const apply = async () => {
      const reply = await effect();
      world.log(
        () => `${this.name} ${label()}${typeof reply === 'object' || reply === undefined ? '' : ` -> ${reply}`}`,
      );
      return reply;
    };
    return new Promise((resolve, reject) => {
      const fail = () => this.later(this.latency(), () => reject(new InjectedError(label())));
      if (this.strikes('crash before a call')) return this.crash();
      if (this.strikes('throttling')) return fail();
      if (kind === 'write' && this.strikes('write that lands late')) {
        world.scheduler.after(world.random.int(1, world.random.pick([100, LONGEST_DELAY])), apply);
        return fail();
      }
      const arrive = async () => {
        const reply = await apply();
        if (this.strikes('crash after a call')) this.crash();
        else if (this.strikes('lost reply')) fail();
        else if (kind === 'write' && this.strikes('lost reply, then a retry')) this.later(this.latency(), arrive);
        else this.later(this.latency(), () => resolve(reply));
      };
      world.scheduler.after(this.latency(), arrive);
    });
  }

  crash(): void {
    if (this.sandbox.crashed) return;
    this.sandbox.crashed = true;
    this.world.log(() => `${this.name} crashed`);
    this.sandbox.onCrash();
  }

  private latency(): number {
    const { delay } = this;
    this.delay = 0;
    return delay + this.world.random.int(1, this.strikes('stall past the lease') ? LONGEST_DELAY / 2 : 12);
  }

  private later(delay: number, action: () => unknown): void {
    this.world.scheduler.after(delay, () => (this.sandbox.crashed ? undefined : action()));
  }
}
