import { getSystemErrorMap } from 'node:util';
import { TidemarkError } from '../core/errors.ts';
import { note } from './output/terminal.ts';

const FAILED = 1;
export const MISUSED = 2;

/** Matched by name, so that reporting an error loads none of the code that can raise it. */
const MISTAKES = new Set(['UsageError', 'FlowError', 'InputError', 'InvalidRequestError']);

type Failure = Error & Partial<Pick<NodeJS.ErrnoException, 'code' | 'errno' | 'path'>>;

function explain(error: Failure): [message: string, exitCode: number] {
  if (error instanceof TidemarkError) return [error.message, MISTAKES.has(error.name) ? MISUSED : FAILED];
  const systemReason = error.errno === undefined ? undefined : getSystemErrorMap().get(error.errno)?.[1];
  if (systemReason && error.path) return [`${error.path}: ${systemReason}`, MISUSED];
  if (systemReason) return [error.message, FAILED];
  const fromAws = '$metadata' in error || error.name.endsWith('ProviderError');
  return [fromAws ? `${error.name}: ${error.message}` : (error.stack ?? error.message), FAILED];
}

/** Tells the user what went wrong and returns the exit code. Only a fault of Tidemark's own gets a stack trace. */
export function reportFailure(thrown: unknown): number {
  const error: Failure = thrown instanceof Error ? thrown : new Error(String(thrown));
  if (error.code === 'EPIPE' && !('$metadata' in error)) return 0;
  const [message, exitCode] = explain(error);
  note(message);
  return exitCode;
}
