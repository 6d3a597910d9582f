import { setImmediate as microtasksDone } from 'node:timers/promises';
import FlatQueue from 'flatqueue';

/** Virtual time. One action runs at a time, and all that it sets off comes to rest before the next. */
export class Scheduler {
  private readonly queue = new FlatQueue<() => unknown>();

  constructor(public now: number) {}

  after(delay: number, action: () => unknown): void {
    this.queue.push(action, this.now + delay);
  }

  async runFor(duration: number): Promise<void> {
    const end = this.now + duration;
    while ((this.queue.peekValue() ?? Infinity) <= end) {
      this.now = this.queue.peekValue() as number;
      const pending = this.queue.pop()?.();
      if (pending) await pending;
      await microtasksDone();
    }
    this.now = end;
  }
}
