import { existsSync, readFileSync, statSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import type { Client } from '../../client/index.ts';
import { FlowFile } from '../../console/flow-file.ts';
import { type JsonObject, sourceNames } from '../../console/json-data.ts';
import type { LiveTarget } from '../../console/live.ts';
import { SAMPLE_BYTES, type Sample, Samples } from '../../console/samples.ts';
import { startConsole } from '../../console/server.ts';
import { TidemarkError } from '../../core/errors.ts';
import { isFlowModule, readFlowText } from '../../flow/load.ts';
import { interruption } from '../interruption.ts';
import { note, say } from '../output/terminal.ts';
import { connectTarget, type TargetOptions } from '../target.ts';
import { UsageError } from '../usage-error.ts';

/** Enough for the timeline to show one shard holding the others back. */
const DEFAULT_SHARDS = 3;

interface ConsoleOptions extends TargetOptions {
  port?: number;
  shards?: number;
  sample?: string[];
  attach?: boolean;
}

function readSample(path: string): Sample {
  if (statSync(path).size > SAMPLE_BYTES) {
    throw new UsageError(`${path} is over ${SAMPLE_BYTES / 2 ** 20} MiB, the limit for a sample. Give a part of it.`);
  }
  return { name: basename(path), bytes: readFileSync(path) };
}

/** Unlike the files of a run, these may come before the flow is valid or has a source. */
function readSamples(definition: JsonObject, args: string[]): Samples {
  const sources = sourceNames(definition);
  const files = args.map((arg) => ({ arg, source: sources.find((name) => arg.startsWith(`${name}=`)) }));
  const [unnamed, another] = files.filter(({ source }) => source === undefined);
  if (another || (unnamed && sources.length > 1)) {
    throw new UsageError('Give one sample for each source, as SOURCE=FILE if there are several.');
  }
  const samples = new Samples(unnamed && readSample(unnamed.arg));
  for (const { arg, source } of files) if (source) samples.set(source, readSample(arg.slice(source.length + 1)));
  return samples;
}

async function liveTarget({ name }: JsonObject, options: ConsoleOptions): Promise<LiveTarget> {
  const { attach, shards, stack, profile, region } = options;
  if ([attach, shards, stack].filter((option) => option !== undefined).length > 1) {
    throw new UsageError('Give only one of --shards, --attach and --stack: each says what the Live view watches.');
  }
  const flow = typeof name === 'string' ? name : undefined;
  const find = (): Promise<Client> => connectTarget({ stack, profile, region, flow });
  if ((stack ?? profile ?? region) !== undefined)
    return { kind: 'stack', name: `Stack ${stack}`, client: await find() };
  try {
    if (attach || (flow && !shards)) return { kind: 'dev', name: 'Running dev', client: await find(), find };
  } catch (error) {
    if (attach || !(error instanceof TidemarkError)) throw error;
  }
  return { kind: 'embedded', name: 'Embedded dev', shards: shards ?? DEFAULT_SHARDS };
}

export async function consoleCommand(flowPath: string, options: ConsoleOptions): Promise<number> {
  if (!existsSync(dirname(flowPath))) throw new UsageError(`There is no folder ${dirname(flowPath)} for the flow.`);
  // Refuses a folder, a huge file and a missing module, none of which could become a flow here.
  if (existsSync(flowPath) || isFlowModule(flowPath)) readFlowText(flowPath);
  const file = new FlowFile(flowPath);
  const { definition } = file.current();
  const samples = readSamples(definition, options.sample ?? []);
  const target = await liveTarget(definition, options);
  const server = await startConsole({ file, samples, target, port: options.port });
  const interrupted = interruption();
  say(server.url);
  note(`Open that address to work on ${flowPath}. Live view: ${target.name}. Ctrl-C stops.`);
  await interrupted;
  await server.close();
  return 0;
}
