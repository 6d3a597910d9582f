import { decode, encode } from '../core/stored.ts';
import { Log, type Logged, type Shelf } from './log.ts';
import type { Runtime } from './ports.ts';
import type { FlowStatus, ShardStatus } from './reports.ts';
import type { Entry, ShardName } from './shard-log.ts';

/** What a step knows of one shard. */
export interface Cursor extends ShardName {
  state: ShardStatus['state'];
  /** The index of the last entry read, that entry, when it was written, and its payload's size. */
  position: number;
  entry: Entry;
  writtenAt: number;
  size: number;
  listedAt: number;
  lastEventAt: number | null;
  /** Every record that arrived before this has been read. */
  readUpTo: number;
  waitingSince: number | null;
  events: number;
}

export interface SourceState {
  source: string;
  streamCreatedAt: number;
  /** Fields that no event has had, or null before the first event. */
  unseen: string[] | null;
}

export type Provisional = 'idle' | 'early';

/** Every decision of a step. Its rows are a pure function of this and of the steps before it. */
export interface Step {
  at: number;
  watermark: number;
  movedAt: number;
  newest: number;
  /** Read since this version began. */
  events: number;
  /** Late and rejected events up to the step before. The receipt is newer, unless a delayed write has undone it. */
  kept: { late: number; rejected: number };
  /** A watermark that was due but for idle shards in doubt. It holds once they are read past that time. */
  pending: { at: number; watermark: number } | null;
  /** When a shard last became active after all had been idle. */
  wokeAt: number;
  /** Windows that start before this may have lost events to the stream's retention. */
  partialBefore: number;
  /** A hash of the whole plan, which can change where the fingerprint does not. */
  planDigest: number;
  sources: SourceState[];
  /** Sorted by source and shard. */
  cursors: Cursor[];
  heldBy: FlowStatus['heldBy'];
  /** Outputs whose open windows are written. */
  previews: [output: string, firedBy: Provisional][];
}

export interface NumberedStep {
  index: number;
  step: Step;
}

export function holdsWatermark({ state }: Cursor): boolean {
  return state === 'new' || state === 'active';
}

export class Journal {
  private readonly log: Log<null>;

  constructor(shelf: Shelf) {
    this.log = new Log(shelf, 'journal');
  }

  append({ index, step }: NumberedStep, runtime: Runtime): Promise<boolean> {
    return this.log.append(index, null, encode(step), runtime);
  }

  async newestIndex(): Promise<number> {
    return (await this.log.newest())?.index ?? 0;
  }

  async newest(): Promise<NumberedStep | undefined> {
    const logged = await this.log.newest();
    return logged && open(logged);
  }

  async *range(index: number, last: number): AsyncIterable<NumberedStep> {
    for await (const logged of this.log.range(index, last)) yield await open(logged);
  }
}

async function open({ index, payload }: Logged<null>): Promise<NumberedStep> {
  return { index, step: decode<Step>(await payload()) };
}
