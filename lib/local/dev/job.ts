/** Work that runs one call at a time. Requests made during a call are served together by the next. */
export class Job {
  private current: Promise<void> = Promise.resolve();
  private next: Promise<void> | undefined;

  constructor(private readonly work: () => Promise<void>) {}

  /** Settles as a call that starts after now does. */
  run(): Promise<void> {
    this.next ??= this.current.then(() => {
      this.next = undefined;
      return this.work();
    });
    this.current = this.next.catch(() => {});
    return this.next;
  }

  /** For a caller that neither waits nor handles a failure. */
  request(): void {
    void this.run();
  }

  idle(): Promise<void> {
    return this.current;
  }
}
