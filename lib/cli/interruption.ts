const SIGNALS = ['SIGINT', 'SIGTERM'] as const;

/** A second signal finds no listener, and ends the process at once. */
export function interruption(): Promise<void> {
  return new Promise((resolve) => {
    const interrupt = (): void => {
      for (const signal of SIGNALS) process.off(signal, interrupt);
      resolve();
    };
    for (const signal of SIGNALS) process.on(signal, interrupt);
  });
}
