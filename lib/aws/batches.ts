import { setTimeout as sleep } from 'node:timers/promises';
import { TidemarkError } from '../core/errors.ts';

/** Calls in flight from one adapter. It is under the 50 sockets of a client, so no call times out in a queue. */
export const CONCURRENCY = 16;

const MAX_FRUITLESS_TRIES = 7;
const FIRST_PAUSE_MS = 50;

export interface BatchLimits {
  count: number;
  bytes: number;
}

export function* inBatches<T extends { bytes: number }>(items: Iterable<T>, limits: BatchLimits): Generator<T[]> {
  let batch: T[] = [];
  let bytes = 0;
  for (const item of items) {
    if (batch.length === limits.count || (batch.length && bytes + item.bytes > limits.bytes)) {
      yield batch;
      [batch, bytes] = [[], 0];
    }
    batch.push(item);
    bytes += item.bytes;
  }
  if (batch.length) yield batch;
}

/** What a batch call left undone, although it answered with HTTP 200. */
export interface Leftovers<T> {
  items: T[];
  reason: string;
}

/** Resends what is left over, with backoff, for as long as some of it gets through. */
export async function sendAll<T>(items: T[], send: (items: T[]) => Promise<Leftovers<T>>): Promise<void> {
  for (let pending = items, fruitless = 0; ; ) {
    const left = await send(pending);
    if (!left.items.length) return;
    fruitless = left.items.length < pending.length ? 0 : fruitless + 1;
    if (fruitless === MAX_FRUITLESS_TRIES) {
      throw new TidemarkError(`${left.items.length} of ${items.length} items were not accepted: ${left.reason}`);
    }
    pending = left.items;
    await backOff(fruitless);
  }
}

const THROTTLED = ['ThrottlingException', 'ProvisionedThroughputExceededException', 'RequestLimitExceeded'];

/** A large step outruns one partition's 1,000 writes a second for longer than the SDK's own retries last. */
export async function whenNotThrottled<T>(call: () => Promise<T>): Promise<T> {
  for (let tries = 1; ; tries++) {
    try {
      return await call();
    } catch (error) {
      if (tries === MAX_FRUITLESS_TRIES || !THROTTLED.includes((error as Error).name)) throw error;
      await backOff(tries);
    }
  }
}

function backOff(failures: number): Promise<void> {
  return sleep(Math.random() * FIRST_PAUSE_MS * 2 ** failures);
}
