import { printable } from './terminal.ts';

const QUIET_MS = 500;
const REDRAW_MS = 200;
const ERASE_LINE = '\r\x1b[K';

/** One line on standard error that is redrawn in place. It shows only on a terminal, and only for long work. */
export class Progress {
  private nextDrawAt = performance.now() + QUIET_MS;
  private shown = false;

  constructor(private readonly stream: NodeJS.WriteStream = process.stderr) {}

  update(describe: () => string): void {
    if (!this.stream.isTTY || performance.now() < this.nextDrawAt) return;
    this.nextDrawAt = performance.now() + REDRAW_MS;
    this.shown = true;
    this.stream.write(ERASE_LINE + printable(describe()).slice(0, (this.stream.columns || 80) - 1));
  }

  /** Call before printing anything else. */
  clear(): void {
    if (this.shown) this.stream.write(ERASE_LINE);
    this.shown = false;
  }
}
