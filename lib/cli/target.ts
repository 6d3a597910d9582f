import type { Client } from '../client/client.ts';
import { connect } from '../client/connect.ts';
import { ConnectError } from '../client/errors.ts';
import { UsageError } from './usage-error.ts';

export interface TargetOptions {
  stack?: string;
  profile?: string;
  region?: string;
  dev?: string;
  flow?: string;
}

/** A deployed stack only when one is named; otherwise the running `dev`. */
export async function connectTarget({ stack, profile, region, dev, flow }: TargetOptions): Promise<Client> {
  // An empty value is most often a shell variable that was not set.
  if (stack === '' || dev === '') throw new UsageError(`--${stack === '' ? 'stack' : 'dev'} was given an empty value.`);
  if (stack !== undefined) return connect({ stack, flow, profile, region });
  if (profile !== undefined || region !== undefined) {
    throw new UsageError(
      '--profile and --region are for a deployed flow. Add --stack NAME, or leave them out for dev.',
    );
  }
  return connect({ dev: dev ?? true, flow });
}

export async function withClient(options: TargetOptions, use: (client: Client) => Promise<void>): Promise<number> {
  const client = await connectTarget(options);
  try {
    await use(client);
    return 0;
  } catch (cause) {
    const isDevGone = options.stack === undefined && (cause as NodeJS.ErrnoException).code === 'ECONNREFUSED';
    throw isDevGone
      ? new ConnectError('The tidemark dev has stopped. Start it, and run this again.', { cause })
      : cause;
  } finally {
    client.close();
  }
}
