import { accessSync, constants } from 'node:fs';
import type { Readable } from 'node:stream';
import { loadFlow } from '../../flow/load.ts';
import { outputsOf, type Plan, sourcesOf } from '../../flow/plan.ts';
import { fileChunks } from '../../local/file-chunks.ts';
import { type RunEvent, type RunInput, type RunMode, runFlow } from '../../local/run.ts';
import { Progress } from '../output/progress.ts';
import { type Format, RowWriter } from '../output/row-writer.ts';
import { counted, note } from '../output/terminal.ts';
import { type SourceFile, sourceFiles } from '../source-files.ts';
import { UsageError } from '../usage-error.ts';
import { KeptFiles, type KeptPaths } from './run-kept.ts';

export interface RunOptions extends KeptPaths {
  replay?: boolean;
  socket?: string;
  output?: string;
  format?: Format;
}

/** Any node can be printed, which helps to find where a flow goes wrong. */
function chooseOutput(plan: Plan, wanted: string | undefined): [output: string, plan: Plan] {
  const outputs = outputsOf(plan).map(({ name }) => name);
  if (wanted === undefined && outputs.length === 1) return [outputs[0], plan];
  if (wanted === undefined)
    throw new UsageError(`The flow has several outputs. Pick one with --output: ${outputs.join(', ')}.`);
  if (!plan.nodes.some(({ name }) => name === wanted)) {
    throw new UsageError(`The flow has no node "${wanted}". Its outputs are: ${outputs.join(', ')}.`);
  }
  return [
    wanted,
    { ...plan, nodes: plan.nodes.map((node) => (node.name === wanted ? { ...node, output: true } : node)) },
  ];
}

function checkInputs(plan: Plan, given: SourceFile[]): void {
  const sources = sourcesOf(plan);
  const missing = sources.find((source) => !given.some((file) => file.source === source));
  if (!missing) return;
  const form = sources.length > 1 ? `${missing.name}=FILE` : 'a file, - for standard input, or --socket HOST:PORT';
  throw new UsageError(`Source "${missing.name}" has no input. Give it ${form}.`);
}

async function print(
  events: AsyncIterable<RunEvent>,
  output: string,
  mode: RunMode,
  writer: RowWriter,
  kept: KeptFiles,
): Promise<void> {
  const progress = new Progress();
  const tell = (message: string): void => {
    progress.clear();
    note(message);
  };
  try {
    for await (const event of events) {
      if (event.type === 'warning') {
        tell(`warning: ${event.message}`);
      } else if (event.type === 'kept') {
        kept.add(event.events).forEach(tell);
      } else if (event.type === 'progress') {
        if (mode === 'live') await writer.flush();
        else progress.update(() => `Read ${counted(event.events, 'event')} (${Math.round(event.bytes / 1e6)} MB)`);
      } else if (event.output === output && event.type === 'withdrawn') {
        for (const item of event.items) tell(`withdrawn: ${item.json}`);
      } else if (event.output === output && event.items.length > 0) {
        if (process.stdout.isTTY) progress.clear();
        await writer.writeEntries(event.items);
      }
    }
  } finally {
    progress.clear();
    await writer.flush();
  }
}

export async function runCommand(flowPath: string, args: string[], options: RunOptions): Promise<number> {
  const flow = await loadFlow(flowPath);
  const [output, plan] = chooseOutput(flow.plan, options.output);
  const files = sourceFiles(plan, args);
  const sockets = options.socket === undefined ? [] : sourceFiles(plan, [options.socket]);
  checkInputs(plan, [...files, ...sockets]);
  const paths = files.map(({ path }) => path);
  for (const path of paths) if (path !== '-') accessSync(path, constants.R_OK);
  const isLive = sockets.length > 0 || paths.includes('-');
  const mode = options.replay ? 'replay' : isLive ? 'live' : 'complete';

  const kept = new KeptFiles(options, [flow.path, ...Object.values(flow.modulePaths), ...paths]);
  const streams: Readable[] = paths.includes('-') ? [process.stdin] : [];
  try {
    const inputs: RunInput[] = files.map(({ source, path }) =>
      path === '-'
        ? { source: source.name, name: 'standard input', stream: process.stdin }
        : { source: source.name, name: path, stream: fileChunks(path) },
    );
    for (const { source, path } of sockets) {
      const stream = await (await import('../../local/live-socket.ts')).openSocket(path);
      streams.push(stream);
      inputs.push({ source: source.name, name: path, stream });
    }
    const events = runFlow({ plan, processes: flow.processes }, inputs, mode);
    await print(events, output, mode, await RowWriter.open(options.format), kept);
  } finally {
    for (const stream of streams) stream.destroy();
    kept.close();
  }
  kept.summarise();
  return kept.counts.rejected > 0 ? 1 : 0;
}
