import { type ClientOptions, dynamoClient, kinesisClient } from '../aws/clients.ts';
import { messageOf, TidemarkError } from '../core/errors.ts';
import { SECOND } from '../core/time.ts';
import type { Row } from '../core/values.ts';
import { type AwsClients, Client } from './client.ts';
import { type DevInfo, findDev } from './dev-info.ts';
import { ConnectError, InvalidRequestError } from './errors.ts';

/** Long, because a PutRecords that is tried again after a timeout may store its records twice. */
const TIMEOUT_MS = 60 * SECOND;

export interface StackTarget extends ClientOptions {
  /** The name of a CloudFormation stack. */
  stack: string;
  /** Needed when the stack holds several flows. */
  flow?: string;
}

export interface DevTarget {
  /** The running `tidemark dev`, or the one at this URL. */
  dev: true | string;
  /** Picks one of several that are running. */
  flow?: string;
}

/** These clients use none of the user's credentials, and cannot reach AWS. */
export function devClients({ kinesis, dynamodb }: Pick<DevInfo, 'kinesis' | 'dynamodb'>): AwsClients {
  const options = {
    region: 'us-east-1',
    credentials: { accessKeyId: 'dev', secretAccessKey: 'dev' },
    timeoutMs: TIMEOUT_MS,
    // The SDK refuses an endpoint when the user's settings turn either of these on.
    useFipsEndpoint: false,
    useDualstackEndpoint: false,
    // Its `auto` mode would ask the instance metadata service where it is.
    defaultsMode: 'standard',
  };
  return {
    kinesis: kinesisClient({ ...options, endpoint: kinesis }),
    dynamodb: dynamoClient({ ...options, endpoint: dynamodb }),
  };
}

/** Finds a flow, deployed or under `tidemark dev`. AWS is contacted only when a `stack` is named. */
export async function connect<Rows = Record<string, Row>>(target: StackTarget | DevTarget): Promise<Client<Rows>> {
  const { stack, dev, flow, ...options } = target as Partial<StackTarget & DevTarget>;
  if (dev && !stack) {
    const info = await findDev(dev === true ? undefined : dev, flow);
    return new Client(info.deployment, devClients(info));
  }
  if (dev || !stack) throw new InvalidRequestError('Connect either to { stack: NAME } or to { dev: true }.');
  const { findDeployment } = await import('../aws/stack-lookup.ts');
  const deployment = await findDeployment(stack, flow, options).catch((cause: unknown) => {
    if (cause instanceof TidemarkError) throw cause;
    const reason = messageOf(cause).replace(/\.$/, '');
    throw new ConnectError(`Stack "${stack}" cannot be looked up: ${reason}. Check the AWS region and profile.`, {
      cause,
    });
  });
  const patient = { timeoutMs: TIMEOUT_MS, ...options };
  return new Client(deployment, { kinesis: kinesisClient(patient), dynamodb: dynamoClient(patient) });
}
