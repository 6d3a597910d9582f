import { setTimeout as sleep } from 'node:timers/promises';
import { InputError, messageOf } from '../core/errors.ts';
import { keyText } from '../core/json.ts';
import { SECOND } from '../core/time.ts';
import { getField } from '../core/values.ts';
import { QUOTE } from '../decode/bytes.ts';
import type { SourcePlan } from '../flow/plan.ts';
import { InvalidRequestError, SendError } from './errors.ts';
import { type FieldReader, fieldReader } from './event-text.ts';
import { type OutgoingLine, recordBytes } from './outgoing.ts';
import { type Line, ROUND_BYTES } from './packer.ts';
import { hashKeyOf } from './shard-map.ts';
import type { StreamWriter, Tally } from './stream-writer.ts';

const CACHED_KEYS = 100_000;
/** A paced input that fell behind makes up for at most this much. */
const CATCH_UP_MS = 100;
const SHORTEST_PAUSE_MS = 10;

export interface SendOptions {
  /** Needed when the flow has several sources. */
  source?: string;
  /** Events with one value of this field go to the shard that Kinesis picks for that partition key. */
  key?: string;
  /** At most this many events a second. */
  rate?: number;
  onProgress?(summary: Readonly<SendSummary>): void;
}

export interface SendSummary extends Tally {
  /** Events that lacked the `key` field, and were spread over the shards. */
  withoutKey: number;
}

/** One call of `send`. It reads ahead while a round is in flight, and never waits for input to fill a round. */
export class Sending {
  private readonly summary: SendSummary = { events: 0, records: 0, bytes: 0, retries: 0, withoutKey: 0 };
  private readonly hashKeys = new Map<string, bigint>();
  private readonly fieldsOf: FieldReader;
  private readonly queue: Line[] = [];
  private queuedBytes = 0;
  private nextEventAt = performance.now();
  /** Never rejects: a failure goes to `failure`. */
  private round: Promise<void> | undefined;
  private readonly failure = new AbortController();

  constructor(
    private readonly writer: StreamWriter,
    private readonly source: SourcePlan,
    private readonly options: SendOptions,
  ) {
    if (options.rate !== undefined && !(options.rate > 0)) throw new InvalidRequestError('`rate` must be above 0.');
    this.fieldsOf = fieldReader(source);
  }

  async run(batches: AsyncIterable<OutgoingLine[]>): Promise<SendSummary> {
    const { signal } = this.failure;
    // A failure must be told at once, even if the input is silent.
    const failed = new Promise<never>((_, reject) => signal.addEventListener('abort', () => reject(signal.reason)));
    try {
      await Promise.race([this.readAll(batches), failed]);
    } catch (cause) {
      const { events } = this.summary;
      if (!events && !signal.aborted) throw cause;
      const message = `${messageOf(cause).replace(/\.?$/, '.')} Events sent from the start of the input: ${events}.`;
      throw new SendError(message, events, { cause });
    }
    return this.summary;
  }

  private async readAll(batches: AsyncIterable<OutgoingLine[]>): Promise<void> {
    try {
      for await (const batch of batches) {
        for (const event of batch) {
          const pause = this.options.rate ? this.pauseFor(this.options.rate) : 0;
          if (pause >= SHORTEST_PAUSE_MS) await this.pause(pause);
          const line = this.prepare(event);
          this.queue.push(line);
          this.queuedBytes += line.bytes.length + 1;
        }
        this.startRound();
        while (this.round && this.queuedBytes > 2 * ROUND_BYTES) await this.round;
        this.failure.signal.throwIfAborted();
      }
    } finally {
      // What came before an event that cannot be sent still goes, so that the input can be resumed from there.
      this.startRound();
      while (this.round) await this.round;
      this.failure.signal.throwIfAborted();
    }
  }

  private pauseFor(rate: number): number {
    const now = performance.now();
    const dueAt = Math.max(this.nextEventAt, now - CATCH_UP_MS);
    this.nextEventAt = dueAt + SECOND / rate;
    return dueAt - now;
  }

  private async pause(ms: number): Promise<void> {
    this.startRound();
    await sleep(ms, undefined, { signal: this.failure.signal });
  }

  private prepare(event: OutgoingLine): Line {
    const { largestLine } = this.writer.packer;
    const bytes = recordBytes(event, this.source, this.fieldsOf);
    if (bytes.length > largestLine) {
      throw new InputError(
        `The event on line ${event.line} has ${bytes.length} bytes, and a Kinesis record has room for ${largestLine}.`,
      );
    }
    return { bytes, hashKey: this.hashKeyOf(event), unclosed: event.fault !== undefined && bytes.includes(QUOTE) };
  }

  private hashKeyOf(event: OutgoingLine): bigint | undefined {
    if (this.options.key === undefined) return undefined;
    const row = event.row();
    const value = row && getField(row, this.options.key);
    if (value === undefined) {
      this.summary.withoutKey++;
      return undefined;
    }
    const key = typeof value === 'string' ? value : keyText(value);
    let hashKey = this.hashKeys.get(key);
    if (hashKey === undefined) {
      if (this.hashKeys.size === CACHED_KEYS) this.hashKeys.clear();
      hashKey = hashKeyOf(key);
      this.hashKeys.set(key, hashKey);
    }
    return hashKey;
  }

  private startRound(): void {
    if (this.round || !this.queue.length || this.failure.signal.aborted) return;
    this.round = this.sendRound().then(
      () => {
        this.round = undefined;
        this.startRound();
      },
      (error: unknown) => {
        this.round = undefined;
        this.failure.abort(error);
      },
    );
  }

  private async sendRound(): Promise<void> {
    const count = await this.writer.writeRound(this.queue, this.summary);
    for (const { bytes } of this.queue.splice(0, count)) this.queuedBytes -= bytes.length + 1;
    this.options.onProgress?.(this.summary);
  }
}
