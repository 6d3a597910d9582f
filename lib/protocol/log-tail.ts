import type { Log, Logged } from './log.ts';
import type { Runtime } from './ports.ts';
import type { Entry } from './shard-log.ts';

export type LastEntry = Pick<Logged<Entry>, 'index' | 'writtenAt' | 'header'>;

/** A wrong guess costs a write, so it is made only once this many reads in a row would have borne it out. */
const TRUST_AFTER = 4;

/**
 * The end of a shard's log. While one warm function gets all of a shard's batches, the newest entry is the one that it
 * wrote, and it saves the read. If it is wrong, its append is refused like any other that comes second.
 */
export class LogTail {
  private written: LastEntry | undefined;
  private streak = 0;

  /** An entry older than `freshMs` is not trusted, since its successors could have expired. */
  constructor(
    private readonly log: Log<Entry>,
    private readonly freshMs: number,
  ) {}

  async newest(now: number): Promise<LastEntry | undefined> {
    const { written } = this;
    if (written && this.streak >= TRUST_AFTER && now - written.writtenAt < this.freshMs) return written;
    const newest = await this.log.newest();
    this.streak = written && newest?.index === written.index ? this.streak + 1 : 0;
    return newest;
  }

  async append(index: number, header: Entry, payload: Uint8Array, runtime: Runtime): Promise<boolean> {
    const writtenAt = runtime.now();
    this.written = undefined;
    const isAppended = await this.log.append(index, header, payload, runtime);
    if (isAppended) this.written = { index, writtenAt, header };
    return isAppended;
  }
}
