import { FlowStoppedError } from '../core/errors.ts';
import { SECOND } from '../core/time.ts';
import type { Program } from '../flow/plan.ts';
import { register } from './guard.ts';
import { Journal, type NumberedStep } from './journal.ts';
import { expired, Log, type Shelf } from './log.ts';
import { Machine, type Write } from './machine.ts';
import { Planner } from './planner.ts';
import type { FirePorts, Runtime } from './ports.ts';
import { type ReadEntry, reread } from './reader.ts';
import { type Receipt, readReceipt, writeReceipt } from './receipt.ts';
import type { FireReport } from './reports.ts';
import { DEFAULT_SETTINGS, type ProtocolSettings } from './settings.ts';
import { Shift } from './shift.ts';
import { statusOf } from './status.ts';
import { store } from './writer.ts';

/** A long step records its progress this often, in case the call is ended without warning. */
const RECEIPT_EVERY_MS = 10 * SECOND;
const MOST_WAITS = 3;

/** What a warm function remembers. */
interface Warm {
  machine: Machine;
  receipt: Receipt;
  startedAt: number;
}

/** Journals steps and writes their rows. Any number of calls may overlap, crash or repeat. */
export class Fire {
  private readonly shelf: Shelf;
  private readonly journal: Journal;
  private readonly snapshots: Log<null>;
  private readonly planner: Planner;
  /** Taken out while a call uses it, so that a call that fails or overlaps never leaves it half changed. */
  private warm: Warm | undefined;

  constructor(
    private readonly program: Program,
    private readonly ports: FirePorts,
    private readonly settings: ProtocolSettings = DEFAULT_SETTINGS,
  ) {
    const { version, fingerprint } = program.plan;
    this.shelf = { state: ports.state, version, fingerprint, settings };
    this.journal = new Journal(this.shelf);
    this.snapshots = new Log(this.shelf, 'snapshot');
    this.planner = new Planner(program.plan, this.shelf, ports.streams);
  }

  async run(runtime: Runtime): Promise<FireReport> {
    const shift = new Shift(this.ports.lease, runtime, this.settings);
    let outcome: FireReport['outcome'] = 'busy';
    for (let waits = 0; await shift.acquire(); waits++) {
      const nextAt = await this.workUntilClean(shift);
      outcome = nextAt === undefined ? 'unfinished' : 'done';
      const wait = (nextAt ?? Infinity) - runtime.now();
      if (waits === MOST_WAITS || wait > this.settings.lingerMs || !this.settings.lingerMs || !shift.hasTimeFor(wait))
        break;
      await runtime.sleep(Math.max(wait, 0) + 1);
    }
    // If the nudge is lost, or Lambda ends the chain of calls, the schedule carries on.
    if (outcome === 'unfinished') await this.ports.nudge().catch(() => {});
    const { rows, late, rejected, refused } = shift.tally;
    const warm = outcome === 'busy' ? undefined : this.warm;
    const status = warm && statusOf(this.shelf.version, warm.machine, warm.receipt);
    return { outcome, steps: shift.steps, rows, late, rejected: rejected + refused, status };
  }

  /** Returns when time alone will bring more work, or undefined if work is left. Either way the lease is let go. */
  private async workUntilClean(shift: Shift): Promise<number | undefined> {
    try {
      for (;;) {
        const nextAt = await this.work(shift);
        if (nextAt !== undefined && (await shift.release())) return nextAt;
        if (nextAt === undefined || !(await shift.mayGoOn())) break;
      }
    } catch (error) {
      if (error instanceof FlowStoppedError) await this.recordStop(error, shift.runtime.now()).catch(() => {});
      await shift.abandon();
      throw error;
    }
    await shift.abandon();
    return undefined;
  }

  private async work(shift: Shift): Promise<number | undefined> {
    for (;;) {
      const warm = await this.catchUp(shift);
      if (!warm) return undefined;
      const { machine } = warm;
      const { step, entries, more, nextAt } = await this.planner.propose(machine, warm.startedAt, shift.runtime);
      const next = step && { index: machine.index + 1, step };
      const isJournalled = next && (await this.journal.append(next, shift.runtime));
      if (isJournalled) {
        shift.steps++;
        if (!(await this.perform(warm, next, entries, 0, shift))) return undefined;
      }
      if (warm.receipt.stopped) await this.record(warm, { stopped: null });
      this.warm = warm;
      if (!more && (isJournalled || !next)) return nextAt;
      if (!(await shift.mayGoOn())) return undefined;
    }
  }

  /** Brings the state up to the newest step, and finishes that step's writes. Undefined if time ran short. */
  private async catchUp(shift: Shift): Promise<Warm | undefined> {
    const { state } = this.ports;
    const known = this.warm;
    this.warm = undefined;
    const last = await this.journal.newestIndex();
    if (known && last > 0 && known.machine.index === last) return known;

    const now = shift.runtime.now();
    const { startedAt } = await register(state, this.program.plan, now);
    const [snapshot, receipt] = await Promise.all([this.snapshots.newest(), readReceipt(state, this.shelf.version)]);
    const machine =
      known && known.machine.index >= (snapshot?.index ?? 0)
        ? known.machine
        : new Machine(this.program, await snapshot?.payload());
    const warm: Warm = { machine, receipt, startedAt };
    let lastAt = machine.step?.at ?? startedAt;
    for await (const next of this.journal.range(machine.index, last)) {
      lastAt = next.step.at;
      const entries = await reread(this.shelf, machine.step, next.step);
      // A step is journalled only once the one before it is fully written.
      const written = next.index < last ? Infinity : this.writtenOf(receipt, next.index);
      if (!(await this.perform(warm, next, entries, written, shift))) return undefined;
      if (next.index === last || (await shift.mayGoOn())) continue;
      await this.snapshot(machine, shift.runtime);
      this.warm = warm;
      return undefined;
    }
    if (now - lastAt > this.settings.stateTtlMs) throw expired('The journal');
    return warm;
  }

  private writtenOf({ step, written, planDigest }: Receipt, index: number): number {
    return step === index && (written === Infinity || planDigest === this.planner.planDigest) ? written : 0;
  }

  /** Applies a journalled step and stores its writes, past those already `written`. False if time ran short. */
  private async perform(
    warm: Warm,
    next: NumberedStep,
    entries: ReadEntry[],
    written: number,
    shift: Shift,
  ): Promise<boolean> {
    const { machine } = warm;
    const { runtime, tally } = shift;
    const writes: Write[] = [];
    let count = 0;
    let recordedAt = runtime.now();
    let refusedBefore = tally.refused;
    const recordProgress = (progress: number): Promise<void> => {
      const refused = warm.receipt.refused + tally.refused - refusedBefore;
      [recordedAt, refusedBefore] = [runtime.now(), tally.refused];
      const { planDigest } = this.planner;
      return this.record(warm, { step: next.index, planDigest, written: progress, refused, ...machine.kept });
    };
    let stored = written;
    const storeWrites = async (): Promise<void> => {
      try {
        await store(this.ports, writes.splice(0), next.step.at, tally);
        stored = Math.max(stored, count);
      } catch (error) {
        // Otherwise a step too large to pass between two failures would never end.
        if (stored > written) await recordProgress(stored).catch(() => {});
        throw error;
      }
    };
    for (const write of machine.apply(next, entries)) {
      if (++count <= written || writes.push(write) < this.settings.writesAtOnce) continue;
      await storeWrites();
      const mayGoOn = await shift.mayGoOn();
      if (!mayGoOn || runtime.now() - recordedAt > RECEIPT_EVERY_MS) await recordProgress(count);
      if (!mayGoOn) return false;
    }
    if (writes.length) await storeWrites();
    if (count > 0 && written < Infinity) await recordProgress(Infinity);
    if (this.needsSnapshot(machine, runtime.now())) await this.snapshot(machine, runtime);
    return true;
  }

  private needsSnapshot({ backlog, snapshotBytes }: Machine, now: number): boolean {
    const { snapshotMinBytes, snapshotAgeMs } = this.settings;
    // A flow that was changed in place cannot replay which idle rows it had written, so those are saved early.
    const minimum = backlog.hasIdleRows ? 0 : snapshotMinBytes;
    return backlog.weight > Math.max(minimum, snapshotBytes) || now - backlog.since > snapshotAgeMs;
  }

  private async snapshot(machine: Machine, runtime: Runtime): Promise<void> {
    const bytes = machine.snapshot();
    await this.snapshots.append(machine.index, null, bytes, runtime);
    machine.noteSnapshot(bytes.length);
  }

  private async record(warm: Warm, change: Partial<Receipt>): Promise<void> {
    warm.receipt = { ...warm.receipt, ...change };
    await writeReceipt(this.ports.state, this.shelf.version, warm.receipt);
  }

  private async recordStop({ code, message }: FlowStoppedError, at: number): Promise<void> {
    const { state, version } = this.shelf;
    const receipt = await readReceipt(state, version);
    if (receipt.stopped?.code !== code)
      await writeReceipt(state, version, { ...receipt, stopped: { code, message, at } });
  }
}
