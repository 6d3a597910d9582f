import { FlowStoppedError } from '../core/errors.ts';
import { isoTime } from '../core/time.ts';
import { RecordUnpacker } from '../decode/records.ts';
import { Combiner } from '../engine/combiner.ts';
import { nodeNamed, outputsOf, type Plan, type SourcePlan } from '../flow/plan.ts';
import { register } from './guard.ts';
import { Journal } from './journal.ts';
import { expired, type Shelf } from './log.ts';
import { type LastEntry, LogTail } from './log-tail.ts';
import type { IngestPorts, Runtime } from './ports.ts';
import type { IngestReport } from './reports.ts';
import { DEFAULT_SETTINGS, type ProtocolSettings } from './settings.ts';
import { BEFORE_FIRST_ENTRY, type Entry, laneOf, type ShardName, shardLog } from './shard-log.ts';

export interface ShardRecord {
  sequence: string;
  /** Epoch milliseconds. */
  arrival: number;
  /** Base64. */
  data: string;
}

export interface ShardBatch extends ShardName {
  records: ShardRecord[];
}

interface Reader {
  source: SourcePlan;
  unpacker: RecordUnpacker;
  combiner: Combiner;
}

/** The share of the state's lifetime after which a silent fire function stops ingest. */
const OVERDUE_SHARE = 0.75;
/** Each costs the fire function memory, however short it is. */
const MOST_WHOLE_EVENTS = 200_000;

/** Appends each record of a shard to that shard's log exactly once, however batches are repeated and cut. */
export class Ingest {
  private readonly shelf: Shelf;
  /** A reader is taken out while in use, so that one left midway by an error is never used again. */
  private readonly readers = new Map<string, Reader>();
  private readonly tails = new Map<string, LogTail>();

  constructor(
    private readonly plan: Plan,
    private readonly ports: IngestPorts,
    private readonly settings: ProtocolSettings = DEFAULT_SETTINGS,
  ) {
    this.shelf = { state: ports.state, version: plan.version, fingerprint: plan.fingerprint, settings };
  }

  async run(batch: ShardBatch, runtime: Runtime): Promise<IngestReport> {
    const { records } = batch;
    const log = this.logOf(batch);
    const report: IngestReport = { events: 0, rejected: 0, skippedRecords: records.length, nudged: false };
    for (let tries = 0, next = 0; next < records.length; tries++) {
      const last = await log.newest(runtime.now());
      const previous = last?.header ?? BEFORE_FIRST_ENTRY;
      next = firstUnread(records, previous.sequence);
      if (next === records.length) break;
      if (tries > 0 && runtime.remainingMs() < this.settings.reserveMs) {
        report.resumeAt = records[next].sequence;
        break;
      }
      const floor = await this.floorOf(batch, last, runtime.now());
      if (floor === 'ended') break;

      const { entry, payload, end, rejected, due } = this.combine(
        batch,
        [next, records.length],
        previous,
        floor,
        runtime.now(),
      );
      // Even a refused append may have been this call's own, so it counts toward the nudge.
      report.nudged ||= due || this.earlyIsDue(last?.writtenAt ?? 0, runtime.now());
      if (!(await log.append((last?.index ?? 0) + 1, entry, payload, runtime))) continue;
      report.events += entry.events;
      report.rejected += rejected;
      report.skippedRecords -= end - next;
      next = end;
    }
    // The events are stored and the schedule will find them, so a failed nudge only costs time.
    if (report.nudged) await this.ports.nudge().catch(() => (report.nudged = false));
    return report;
  }

  private logOf(name: ShardName): LogTail {
    const tail = this.tails.get(laneOf(name)) ?? new LogTail(shardLog(this.shelf, name), this.settings.heartbeatMs);
    this.tails.set(laneOf(name), tail);
    return tail;
  }

  /** Undefined while the shard is parked. */
  private async floorOf(
    name: ShardName,
    last: LastEntry | undefined,
    now: number,
  ): Promise<number | undefined | 'ended'> {
    const { floor, parkedAt } = last?.header ?? BEFORE_FIRST_ENTRY;
    const { heartbeatMs, stateTtlMs } = this.settings;
    const checkedLately = last && Math.floor(last.writtenAt / heartbeatMs) === Math.floor(now / heartbeatMs);
    if (parkedAt === null && checkedLately) return floor;

    const step = (await new Journal(this.shelf).newest())?.step;
    const cursor = step?.cursors.find((other) => laneOf(other) === laneOf(name));
    if (cursor?.state === 'ended') return 'ended';
    const firedAt = step?.at ?? (await register(this.ports.state, this.plan, now)).startedAt;
    if (last && now - last.writtenAt > stateTtlMs) throw expired(`The log of ${laneOf(name)}`);
    if (!last && cursor?.position && !(await shardLog(this.shelf, name).newest()))
      throw expired(`The log of ${laneOf(name)}`);
    const readAt = last && cursor && cursor.position < last.index ? Math.min(firedAt, cursor.writtenAt) : firedAt;
    if (now - readAt > stateTtlMs * OVERDUE_SHARE) {
      throw new FlowStoppedError(
        'fire-overdue',
        `The fire function has read nothing of ${laneOf(name)} since ${isoTime(readAt)}, so unread log entries are near their expiry. ` +
          'New records stay in Kinesis until it reads on; see its logs and `tidemark status` for the cause.',
      );
    }
    if (parkedAt === null) return floor;
    const isListed = step && cursor && cursor.state !== 'idle' && cursor.position >= parkedAt;
    return isListed ? Math.max(floor, step.watermark) : undefined;
  }

  /** Makes the next entry from as many records, starting at `from`, as one entry takes. */
  private combine(
    batch: ShardBatch,
    [from, to]: [number, number],
    previous: Entry,
    floor: number | undefined,
    now: number,
  ): { entry: Entry; payload: Uint8Array; end: number; rejected: number; due: boolean } {
    const reader = this.readers.get(batch.source) ?? this.createReader(batch.source);
    this.readers.delete(batch.source);
    const { source, unpacker, combiner } = reader;
    const { records } = batch;
    const readAt = source.time.mode === 'processing' ? Math.max(now, floor ?? previous.floor) : undefined;
    let { arrival } = previous;
    let end = from;
    do {
      arrival = Math.max(arrival, Math.round(records[end].arrival));
      unpacker.add(records[end].data, readAt ?? arrival);
    } while (++end < to && unpacker.size < this.settings.entryBytes);
    const input = unpacker.take(laneOf(batch), previous.line);
    const combined = combiner.combine(input, floor, end - from > 1 ? MOST_WHOLE_EVENTS : Infinity);
    if (!combined) return this.combine(batch, [from, (from + end) >>> 1], previous, floor, now);
    this.readers.set(batch.source, reader);

    const entry: Entry = {
      sequence: records[end - 1].sequence,
      arrival,
      line: combined.nextLine,
      floor: Math.max(floor ?? previous.floor, combined.watermark),
      parkedAt: floor === undefined ? previous.parkedAt : null,
      events: combined.events,
      whole: combined.whole,
      newest: combined.newest,
      unseen: combined.unseenFields,
    };
    const due = previous.parkedAt !== null || combined.urgent || combiner.mayBeDue(previous.floor, entry.floor);
    return { entry, payload: combined.payload, end, rejected: combined.rejected, due };
  }

  private createReader(name: string): Reader {
    const source = nodeNamed(this.plan, name) as SourcePlan;
    return { source, unpacker: new RecordUnpacker(source), combiner: new Combiner(this.plan, name) };
  }

  private earlyIsDue(since: number, now: number): boolean {
    return outputsOf(this.plan).some(
      ({ earlyMs }) => earlyMs && Math.floor(now / earlyMs) > Math.floor(since / earlyMs),
    );
  }
}

/** A batch's sequence numbers rise, so halving finds the first above the log's. */
function firstUnread(records: ShardRecord[], lastRead: string | null): number {
  if (lastRead === null) return 0;
  const last = BigInt(lastRead);
  let low = 0;
  for (let high = records.length; low < high; ) {
    const middle = (low + high) >>> 1;
    if (BigInt(records[middle].sequence) <= last) low = middle + 1;
    else high = middle;
  }
  return low;
}
