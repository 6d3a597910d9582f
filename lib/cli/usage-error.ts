import { TidemarkError } from '../core/errors.ts';

/** The command was typed in a way that cannot work. */
export class UsageError extends TidemarkError {
  override readonly name = 'UsageError';
}
