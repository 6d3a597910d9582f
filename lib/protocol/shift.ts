import type { Lease, Runtime } from './ports.ts';
import type { ProtocolSettings } from './settings.ts';
import type { Tally } from './writer.ts';

/** One call of the fire function: its hold on the lease, its time, and what it has done. */
export class Shift {
  steps = 0;
  readonly tally: Tally = { rows: 0, late: 0, rejected: 0, refused: 0 };
  private readonly holder: string;
  private renewedAt = 0;
  private replaced = false;

  constructor(
    private readonly lease: Lease,
    readonly runtime: Runtime,
    private readonly settings: ProtocolSettings,
  ) {
    this.holder = runtime.uniqueId();
  }

  acquire(): Promise<boolean> {
    this.renewedAt = this.runtime.now();
    return this.lease.acquire(this.holder, this.renewedAt, this.renewedAt + this.settings.leaseMs);
  }

  /** False if a nudge came meanwhile, and the lease is still held. */
  release(): Promise<boolean> {
    return this.lease.release(this.holder);
  }

  /** Lets the lease lapse now, dirty or not. If that fails, it lapses soon anyway. */
  async abandon(): Promise<void> {
    await this.lease.renew(this.holder, 0).catch(() => false);
  }

  /** Renews the lease when that is due. False once time is short, or another call has taken over. */
  async mayGoOn(): Promise<boolean> {
    const now = this.runtime.now();
    if (now - this.renewedAt > this.settings.leaseMs / 3) {
      this.renewedAt = now;
      this.replaced = !(await this.lease.renew(this.holder, now + this.settings.leaseMs));
    }
    return !this.replaced && this.hasTimeFor(0);
  }

  hasTimeFor(ms: number): boolean {
    return this.runtime.remainingMs() > ms + this.settings.reserveMs;
  }
}
