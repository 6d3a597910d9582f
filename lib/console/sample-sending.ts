import type { Client } from '../client/index.ts';
import { type SourcePlan, sourcesOf } from '../flow/plan.ts';
import { type EventLine, eventLines } from '../local/file-events.ts';
import { chunksOf, type Sample, type Samples } from './samples.ts';

/** Sends each source its sample, all of them together. Over 0 seconds, it goes as fast as it can. */
export class SampleSending {
  readonly progress = { sent: 0, total: 0 };
  readonly done: Promise<unknown>;
  private stopped = false;

  constructor(
    private readonly client: Client,
    samples: Samples,
    private readonly seconds: number,
  ) {
    const sources = sourcesOf(client.deployment.plan).map((source) => this.send(source, samples.of(source.name)));
    this.done = Promise.all(sources).finally(() => this.stop());
  }

  stop(): void {
    this.stopped = true;
  }

  private async send(source: SourcePlan, sample: Sample | undefined): Promise<void> {
    if (!sample) return;
    let total = 0;
    for await (const batch of this.batches(source, sample)) total += batch.length;
    this.progress.total += total;
    const rate = this.seconds && total ? total / this.seconds : undefined;
    await this.client.sendLines(this.counted(this.batches(source, sample)), { source: source.name, rate });
  }

  private async *batches(source: SourcePlan, sample: Sample): AsyncIterable<EventLine[]> {
    for await (const batch of eventLines(chunksOf(sample), source, sample.name)) {
      if (this.stopped) return;
      yield batch;
    }
  }

  /** A slow send goes line by line, so that it can be stopped and its progress shown. */
  private async *counted(batches: AsyncIterable<EventLine[]>): AsyncIterable<EventLine[]> {
    for await (const batch of batches) {
      for (const lines of this.seconds ? batch.map((line) => [line]) : [batch]) {
        if (this.stopped) return;
        yield lines;
        this.progress.sent += lines.length;
      }
    }
  }
}
