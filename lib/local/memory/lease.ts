import type { Lease } from '../../protocol/ports.ts';

export class MemoryLease implements Lease {
  private held: { holder: string; until: number; dirty: boolean } | undefined;

  async acquire(holder: string, now: number, until: number): Promise<boolean> {
    if (this.held && this.held.holder !== holder && this.held.until > now) {
      this.held.dirty = true;
      return false;
    }
    this.held = { holder, until, dirty: false };
    return true;
  }

  async renew(holder: string, until: number): Promise<boolean> {
    if (this.held?.holder !== holder) return false;
    this.held.until = until;
    return true;
  }

  async release(holder: string): Promise<boolean> {
    if (this.held?.holder !== holder) return true;
    if (this.held.dirty) {
      this.held.dirty = false;
      return false;
    }
    this.held = undefined;
    return true;
  }
}
