import type { Order } from '../../core/order.ts';
import { replaceField } from '../../core/values.ts';
import { BATCH_SIZE, Column } from '../../decode/column.ts';
import { CsvScanner, recordLayout } from '../../decode/csv-scanner.ts';
import { Decoder } from '../../decode/decoder.ts';
import type { Input } from '../../decode/input.ts';
import { JsonScanner } from '../../decode/json-scanner.ts';
import { MISSING, NULL, NUMBER } from '../../decode/kinds.ts';
import type { CsvLayout, Scanner } from '../../decode/scanner.ts';
import { TimeParser } from '../../decode/time-parser.ts';
import { conversionTo, readTime } from '../../decode/typed-column.ts';
import type { SourcePlan } from '../../flow/plan.ts';
import { type Emission, type Held, type KeptEvent, rowOf } from '../items.ts';
import { ShardClock } from '../watermarks.ts';
import { converted, isInside } from './columns.ts';
import { EVERY_ROW, type View } from './frame.ts';
import { Stage } from './stage.ts';
import { fromRows } from './stateless.ts';

/** Decodes a source's events, gives them their times and declared types, and carries them to the first nodes. */
export class SourceStage extends Stage {
  readonly view: View;
  readonly decoder: Decoder;
  readonly clock: ShardClock;
  /** Events read so far, rejected ones included. */
  events = 0;
  private readonly scanner: Scanner;
  private readonly declared = new Map<string, Column>();
  private readonly unseen = new Map<string, Column>();
  /** The watermark that each event's producer states, or -Infinity. */
  private readonly stated = new Float64Array(BATCH_SIZE);

  constructor(
    private readonly source: SourcePlan,
    csv: CsvLayout | undefined,
  ) {
    super();
    const { time, fields } = source;
    this.scanner = source.format === 'csv' ? new CsvScanner(csv ?? recordLayout(source), fields) : new JsonScanner();
    this.decoder = new Decoder(this.scanner);
    this.clock = new ShardClock(time);
    this.view = {
      frame: this,
      mask: EVERY_ROW,
      gates: [],
      column: (field, optional) => this.column(field, optional),
      hold: (i) => this.hold(i),
      verbatim: fields.length
        ? undefined
        : { decoder: this.decoder, isJson: source.format !== 'csv', open: (text) => this.open(text) },
    };

    const parser = new TimeParser('field' in time ? time : {});
    if ('field' in time) this.readTimes(parser, time.field, this.times, true);
    else this.steps.push(() => this.times.set(this.decoder.arrivals));
    if (time.mode === 'producer') this.readTimes(parser, time.watermark, this.stated, false);
    for (const [field, type] of fields) {
      // A CSV cell is text already.
      if (type === 'string' && source.format === 'csv') continue;
      const { convert, keeps } = conversionTo(type, parser);
      const isEventTime = type === 'time' && 'field' in time && field === time.field;
      const column = isEventTime
        ? this.timeColumn()
        : converted(this.view, `field "${field}"`, this.scanner.column(field), convert, keeps);
      this.declared.set(field, column);
    }
  }

  /** Fields that the flow reads and no event has had. */
  get unseenFields(): string[] {
    return [...this.unseen.keys()];
  }

  /** Yields once per batch, when its rejections are known and nothing has been delivered. */
  *batches(input: Input): Iterable<void> {
    const { lines } = this.decoder;
    for (const _ of this.decoder.batches(input)) {
      this.begin(lines.count);
      for (const [i, reason] of lines.faults) this.reject(i, reason);
      for (const [field, { kinds }] of this.unseen) {
        if (kinds.subarray(0, lines.count).some((kind) => kind !== MISSING)) this.unseen.delete(field);
      }
      this.events += lines.count;
      this.evaluate();
      yield;
    }
  }

  /** Moves the clock over a stretch of the batch. With `stopAtStraggler`, returns the first event behind it. */
  observe(from: number, stopAtStraggler: boolean): number {
    return this.clock.observe(this, this.decoder.arrivals, this.stated, from, stopAtStraggler);
  }

  deliverEvents(from: number, to: number): Emission[] {
    return this.deliver(from, to, 'add');
  }

  /** Withholds and returns the events that cannot travel as partials: the rejected, and those the floor leaves bare. */
  withhold(floor: number | undefined): number[] {
    const { live, times, count } = this;
    for (const { view, inlet } of this.readers) {
      const foldableFrom = floor === undefined ? Infinity : inlet.foldableFrom(floor);
      const mask = view.mask;
      for (let i = 0; i < count; i++) if (times[i] < foldableFrom && mask[i]) live[i] = 0;
    }
    this.rejected.clear();
    const withheld: number[] = [];
    for (let i = 0; i < count; i++) if (!live[i]) withheld.push(i);
    this.counted.set(live);
    return withheld;
  }

  order(i: number): Order {
    const { arrival, lane } = this.decoder.partOf(i);
    return [arrival, lane, this.decoder.lines.numbers[i]];
  }

  window(): undefined {
    return undefined;
  }

  group(): undefined {
    return undefined;
  }

  protected keep(i: number, kind: KeptEvent['kind'], reason: string): KeptEvent {
    const text = this.decoder.textOf(i);
    const readable = !this.decoder.lines.faults.has(i);
    return {
      kind,
      node: this.source.name,
      reason,
      order: this.order(i),
      time: readable && Number.isFinite(this.times[i]) ? this.times[i] : undefined,
      bytes: Buffer.from(this.decoder.bytesOf(i)),
      event: readable ? this.scanner.row(text) : text,
    };
  }

  private column(field: string, optional = false): Column {
    const scanned = this.scanner.column(field);
    if (!optional) this.unseen.set(field, scanned);
    const holdsDeclared = [...this.declared.keys()].some((inner) => isInside(inner, field));
    return this.declared.get(field) ?? (holdsDeclared ? fromRows(this.view, field) : scanned);
  }

  private open(text: string): Held {
    return this.source.format === 'csv' ? this.scanner.row(text) : text.trim();
  }

  private hold(i: number): Held {
    let held = this.open(this.decoder.textOf(i));
    for (const [field, column] of this.declared) held = replaceField(rowOf(held), field, column.get(i));
    return held;
  }

  private timeColumn(): Column {
    const column = new Column();
    column.kinds.fill(NUMBER);
    this.steps.push(() => column.numbers.set(this.times));
    return column;
  }

  private readTimes(parser: TimeParser, field: string, into: Float64Array, required: boolean): void {
    const column = this.column(field);
    const where = `time field "${field}"`;
    this.steps.push(() => {
      const { live, count } = this;
      into.fill(-Infinity);
      for (let i = 0; i < count; i++) {
        if (!live[i]) continue;
        try {
          if (column.kinds[i] > NULL) into[i] = readTime(parser, column, i);
          else if (required) this.reject(i, `${where} is ${column.kinds[i] === NULL ? 'null' : 'missing'}`);
        } catch (error) {
          this.fail(i, where, error);
        }
      }
    });
  }
}
