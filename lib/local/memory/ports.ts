import { MINUTE } from '../../core/time.ts';
import type { FirePorts, Runtime } from '../../protocol/ports.ts';
import { MemoryKinesis } from './kinesis.ts';
import { MemoryLease } from './lease.ts';
import { MemoryKeptEvents, MemoryResults } from './results.ts';
import { MemoryState } from './state.ts';

/** Everything that ingest and fire need, without faults, on a clock that moves only when told to. */
export class MemoryPorts implements FirePorts {
  state = new MemoryState();
  results = new MemoryResults();
  readonly lease = new MemoryLease();
  readonly kept = new MemoryKeptEvents();
  readonly streams = new MemoryKinesis(() => this.now);
  /** How often fire has been asked for. Running it is up to the caller. */
  nudges = 0;
  private ids = 0;

  constructor(public now: number) {}

  readonly nudge = async (): Promise<void> => {
    this.nudges++;
  };

  /** For one invocation that starts now. Sleeping moves the clock. */
  runtime(timeoutMs = 15 * MINUTE): Runtime {
    const deadline = this.now + timeoutMs;
    return {
      now: () => this.now,
      remainingMs: () => deadline - this.now,
      uniqueId: () => `id${this.ids++}`,
      sleep: async (ms) => {
        this.now += ms;
      },
    };
  }
}
