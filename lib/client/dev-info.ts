import { get, type IncomingMessage } from 'node:http';
import { json } from 'node:stream/consumers';
import type { Deployment } from '../aws/deployment.ts';
import { SECOND } from '../core/time.ts';
import { registeredDevs } from './dev-registry.ts';
import { ConnectError } from './errors.ts';

/** Both endpoints of a running `dev` answer a GET of this path with its `DevInfo`. */
export const DEV_INFO_PATH = '/tidemark/dev';

/** A `dev` in the middle of a large step is slow to answer. */
const ANSWER_MS = 30 * SECOND;

export interface DevInfo {
  pid: number;
  kinesis: string;
  dynamodb: string;
  deployment: Deployment;
}

async function ask(url: string): Promise<DevInfo | undefined> {
  try {
    const options = { agent: false, signal: AbortSignal.timeout(ANSWER_MS) };
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      get(new URL(DEV_INFO_PATH, url), options, resolve).on('error', reject);
    });
    const info = (await json(response)) as DevInfo;
    // Without its endpoints, the SDK would go to AWS.
    return info.deployment.plan && info.kinesis && info.dynamodb ? info : undefined;
  } catch {
    return undefined;
  }
}

async function runningDevs(): Promise<DevInfo[]> {
  const answers = await Promise.all(
    (await registeredDevs()).map(async ({ pid, url }) => {
      const info = await ask(url);
      return info?.pid === pid ? [info] : [];
    }),
  );
  return answers.flat();
}

/** The `dev` at this URL, or else the only one that this user is running, of this flow if one is named. */
export async function findDev(url?: string, flow?: string): Promise<DevInfo> {
  const running = url === undefined ? await runningDevs() : [await ask(url)].filter((info) => info !== undefined);
  const matches = running.filter(({ deployment }) => flow === undefined || deployment.plan.name === flow);
  if (matches.length === 1) return matches[0];
  const list = running.map(({ dynamodb, deployment }) => `\n  --dev ${dynamodb}  (flow "${deployment.plan.name}")`);
  if (matches.length) throw new ConnectError(`Several tidemark devs are running. Choose one:${list.join('')}`);
  if (running.length) throw new ConnectError(`No tidemark dev runs the flow "${flow}". There is:${list.join('')}`);
  throw new ConnectError(
    url === undefined
      ? 'No tidemark dev is running. Start one with `tidemark dev FLOW`, or name a deployed stack with --stack NAME.'
      : `No tidemark dev answers at ${url}. Give the URL that it printed, such as http://127.0.0.1:4567.`,
  );
}
