import { TidemarkError } from '../core/errors.ts';

/** The request names something that the flow does not have, or cannot be understood. */
export class InvalidRequestError extends TidemarkError {
  override readonly name = 'InvalidRequestError';
}

/** The stack or the running `dev` could not be found. */
export class ConnectError extends TidemarkError {
  override readonly name = 'ConnectError';
}

/** Sending stopped part of the way. */
export class SendError extends TidemarkError {
  override readonly name = 'SendError';
  constructor(
    message: string,
    /** Kinesis has acknowledged this many events from the start of the input, and perhaps some after them. */
    readonly sent: number,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

/** The one that is named, or the only one there is. */
export function choose<Choice extends { name: string }>(
  kind: string,
  choices: Choice[],
  name: string | undefined,
): Choice {
  const chosen = name === undefined && choices.length === 1 ? choices[0] : choices.find((one) => one.name === name);
  if (chosen) return chosen;
  const problem = name === undefined ? `Say which ${kind} you mean` : `There is no ${kind} "${name}"`;
  throw new InvalidRequestError(`${problem}. The choices are: ${choices.map((one) => one.name).join(', ')}.`);
}
