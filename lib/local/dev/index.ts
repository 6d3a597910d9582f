import { DynamoStateStore } from '../../aws/state-store.ts';
import { Client } from '../../client/client.ts';
import { devClients } from '../../client/connect.ts';
import type { DevInfo } from '../../client/dev-info.ts';
import { registerDev } from '../../client/dev-registry.ts';
import { messageOf } from '../../core/errors.ts';
import type { Program } from '../../flow/plan.ts';
import { checkDeployable } from '../../protocol/guard.ts';
import { type Checkpoints, Directory } from './directory.ts';
import { type DevListeners, Functions } from './functions.ts';
import { devDeployment, ensureStream, ensureTables } from './resources.ts';
import { startServices } from './services.ts';

export interface DevOptions extends DevListeners {
  /** Of each new stream. Default 1. */
  shards?: number;
  /** Keeps streams and tables in this folder, and resumes from them. Without it nothing is kept. */
  dir?: string;
  kinesisPort?: number;
  dynamodbPort?: number;
  /** Lets `tidemark send` and its kin find this one without being told where it is. */
  announce?: boolean;
}

export interface Dev {
  /** What `dev --json` prints. */
  ready: { kinesis: string; dynamodb: string; streams: Record<string, string>; resultsTable: string };
  client: Client;
  /** Waits until everything sent so far has been ingested and fired. */
  settled(): Promise<void>;
  stop(): Promise<void>;
}

type Undo = () => unknown;

function memoryCheckpoints(): Checkpoints {
  const sequences = new Map<string, string>();
  return { get: async (key) => sequences.get(key), put: async (key, sequence) => void sequences.set(key, sequence) };
}

async function start(program: Program, options: DevOptions, undos: Undo[]): Promise<Omit<Dev, 'stop'>> {
  const directory = options.dir === undefined ? undefined : await Directory.open(options.dir);
  undos.push(() => directory?.close());

  let functions: Functions | undefined;
  let info: DevInfo | undefined;
  const { kinesis, dynamodb, stop } = await startServices({
    kinesisPath: directory?.kinesisPath,
    dynamodbPath: directory?.dynamodbPath,
    kinesisPort: options.kinesisPort,
    dynamodbPort: options.dynamodbPort,
    onStreamChange: () => functions?.poll(),
    describe: () => info,
  });
  undos.push(stop);

  const deployment = devDeployment(program.plan);
  const aws = devClients({ kinesis, dynamodb });
  const client = new Client(deployment, aws);
  undos.push(() => client.close());

  await ensureTables(aws.dynamodb, deployment);
  await checkDeployable(new DynamoStateStore(aws.dynamodb, deployment.stateTable), program.plan);
  for (const stream of Object.values(deployment.streams)) {
    const shards = await ensureStream(aws.kinesis, stream, options.shards ?? 1);
    if (shards === (options.shards ?? shards)) continue;
    options.onProblem?.(`Stream ${stream} exists already and keeps its shard count, ${shards}.`);
  }

  const running = new Functions(program, deployment, aws, directory?.checkpoints ?? memoryCheckpoints(), options);
  functions = running;
  undos.push(() => running.stop());

  info = { pid: process.pid, kinesis, dynamodb, deployment };
  try {
    if (options.announce) undos.push(await registerDev(dynamodb));
  } catch (error) {
    options.onProblem?.(`Other commands will need --dev ${dynamodb} to find this dev: ${messageOf(error)}`);
  }
  const { streams, resultsTable } = deployment;
  return { ready: { kinesis, dynamodb, streams, resultsTable }, client, settled: () => running.settled() };
}

/** Runs a flow's real functions on Kinesis and DynamoDB embedded in this process. */
export async function startDev(program: Program, options: DevOptions = {}): Promise<Dev> {
  const undos: Undo[] = [];
  const undoAll = async (): Promise<void> => {
    for (const undo of undos.reverse()) await undo();
  };
  let stopped: Promise<void> | undefined;
  try {
    return { ...(await start(program, options, undos)), stop: () => (stopped ??= undoAll()) };
  } catch (error) {
    await undoAll();
    throw error;
  }
}
