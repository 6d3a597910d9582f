/** The base of every error that Tidemark raises on purpose. Its message is fit to show without a stack trace. */
export class TidemarkError extends Error {
  override readonly name: string = 'TidemarkError';
}

/** One value cannot be used. The event that holds it is rejected, and the rest go on. */
export class BadValueError extends TidemarkError {
  override readonly name = 'BadValueError';
}

/** A whole file or stream of input cannot be read, or could be read in more than one way. */
export class InputError extends TidemarkError {
  override readonly name = 'InputError';
}

export type StopCode =
  | 'flow-changed'
  | 'unknown-format'
  | 'state-expired'
  | 'records-expired'
  | 'stream-recreated'
  | 'fire-overdue'
  | 'limit-exceeded'
  | 'process-failed';

/** Going on would give wrong rows, so the flow waits for an operator. */
export class FlowStoppedError extends TidemarkError {
  override readonly name: string = 'FlowStoppedError';
  constructor(
    readonly code: StopCode,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

/** The code of a `process` node threw. The message locates the event; only `event` holds its body. */
export class ProcessError extends FlowStoppedError {
  override readonly name = 'ProcessError';
  constructor(
    readonly node: string,
    readonly event: unknown,
    where: string,
    cause: unknown,
  ) {
    super('process-failed', `Node "${node}" failed on ${where}: ${messageOf(cause)}`, { cause });
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
