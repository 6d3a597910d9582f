import type { Stored } from '../../core/stored.ts';
import { isoTime } from '../../core/time.ts';
import { BATCH_SIZE } from '../../decode/column.ts';
import type { Item, Rows } from '../items.ts';
import type { Inlet, View } from '../stages/frame.ts';
import type { PreviewClock } from '../windows/windowing.ts';
import type { KeyedProcess } from './keyed-process.ts';
import type { Operator } from './operator.ts';
import { WaitingRoom } from './waiting-room.ts';

/** Hands rows on in time order as the watermark passes them: unchanged for `sort`, or to the code of a `process`. */
export class Ordered implements Operator {
  private watermark = -Infinity;
  private waiting = new WaitingRoom();
  private newestWindowTime = -Infinity;

  constructor(
    private readonly name: string,
    private readonly process?: KeyedProcess,
  ) {}

  get size(): number {
    return this.waiting.size + (this.process?.size ?? 0);
  }

  inlet(view: View): Inlet {
    const { frame } = view;
    // Asked for so that a misspelt key is reported like any other field that no event has.
    for (const field of this.process?.groupBy ?? []) view.column(field);
    return {
      accept: ({ rows, size }) => {
        for (let n = 0; n < size; n++) {
          const i = rows[n];
          const time = frame.times[i];
          if (time < this.watermark) {
            frame.miss(i, `node "${this.name}" had passed its time; the watermark was ${isoTime(this.watermark)}`);
            continue;
          }
          if (frame.window(i)) this.newestWindowTime = Math.max(this.newestWindowTime, time);
          this.waiting.add(view, i);
        }
      },
      horizon: (time) => time + 1,
      foldableFrom: () => Infinity,
    };
  }

  *advance(watermark: number, clock?: PreviewClock): Iterable<Rows> {
    this.watermark = clock && this.process ? this.previewLimit(clock) : watermark;
    const released = this.waiting.release(this.watermark);
    yield* inBatches(this.process?.run(released, this.watermark) ?? released);
  }

  peek(clock: PreviewClock): Iterable<Rows> {
    const limit = this.process ? this.previewLimit(clock) : Infinity;
    const released = this.waiting.peek(limit);
    return inBatches(this.process?.fork(limit).run(released, limit) ?? released);
  }

  nextDue(watermark: number): number {
    return watermark + 1;
  }

  save(): Stored {
    return [this.waiting.save(), this.process?.save() ?? null];
  }

  restore(stored: Stored, watermark: number): void {
    const [waiting, process] = stored as Stored[];
    this.watermark = watermark;
    this.waiting = new WaitingRoom();
    this.waiting.load(waiting);
    this.process?.restore(process);
  }

  /** A provisional run fires no timer beyond the newest input: nothing says yet that its time has come. */
  private previewLimit(clock: PreviewClock): number {
    if (clock.newestEventTime > clock.now) clock.nextAt = Math.min(clock.nextAt, clock.newestEventTime);
    return Math.max(Math.min(clock.newestEventTime, clock.now), this.newestWindowTime) + 1;
  }
}

function* inBatches(pieces: Iterable<Item[]>): Iterable<Rows> {
  let items: Item[] = [];
  for (const some of pieces) {
    if (some.length > items.length) items = items.concat(some);
    else items.push(...some);
    if (items.length < BATCH_SIZE) continue;
    yield { change: 'add', items };
    items = [];
  }
  if (items.length) yield { change: 'add', items };
}
