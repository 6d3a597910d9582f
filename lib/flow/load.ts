import { accessSync, constants, readFileSync, statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { messageOf } from '../core/errors.ts';
import type { ProcessDefinition } from '../core/process.ts';
import { definitionOf } from './builder.ts';
import { checkFlow } from './check/flow.ts';
import { type FlowDocument, parseFlowText } from './document.ts';
import { FLOW_LIMITS } from './limits.ts';
import type { Program } from './plan.ts';
import { FlowError, type Problem, Report } from './problems.ts';
import { checkProcessCode } from './program.ts';
import { importDefault, shownPath } from './user-module.ts';

export interface LoadedFlow extends Program {
  /** Absolute, as are the module paths. */
  path: string;
  /** The file of each `process` node. */
  modulePaths: Record<string, string>;
}

const UTF16_MARKS: Record<string, string> = { fffe: 'utf-16le', feff: 'utf-16be' };

const EVENTS_FILE = /\.(?:jsonl|ndjson|[ct]sv|gz)$/i;

export function isFlowModule(path: string): boolean {
  return /\.[cm]?[jt]s$/i.test(path);
}

function fileError(file: string, message: string, fix: string): FlowError {
  return new FlowError([{ file, message, fix, path: [] }]);
}

/** Runs a file operation, and turns its failure into a problem. */
function onFile<Result>(path: string, operation: () => Result): Result {
  try {
    return operation();
  } catch (error) {
    const missing = (error as NodeJS.ErrnoException).code === 'ENOENT';
    throw fileError(path, missing ? 'there is no such file' : `cannot be read: ${messageOf(error)}`, 'Check the path.');
  }
}

function sizeOfFile(path: string): number {
  const stats = onFile(path, () => statSync(path));
  if (!stats.isFile()) throw fileError(path, 'is not a file', 'Name a .yaml, .json or .ts file.');
  return stats.size;
}

/** UTF-8, or what a byte-order mark says. Throws a FlowError. */
export function readFlowText(path: string): string {
  if (EVENTS_FILE.test(path)) {
    throw fileError(
      path,
      'is a file of events, not a flow',
      'Name the flow first. `tidemark init` drafts one from events.',
    );
  }
  if (sizeOfFile(path) > FLOW_LIMITS.fileBytes) {
    throw fileError(path, `is over ${FLOW_LIMITS.fileBytes} bytes, the limit for a flow`, 'Is it a file of events?');
  }
  const bytes = onFile(path, () => readFileSync(path));
  const encoding = UTF16_MARKS[bytes.toString('hex', 0, 2)] ?? 'utf-8';
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    throw fileError(path, `is not valid ${encoding.toUpperCase()}`, 'Save it as UTF-8.');
  }
}

function readFlowModule(file: string): FlowDocument {
  sizeOfFile(file);
  onFile(file, () => accessSync(file, constants.R_OK));
  const exported = importDefault(resolve(file));
  if (exported === undefined) throw fileError(file, 'has no default export', "Write export default flow('name')...");
  const locate = (problems: Problem[]): Problem[] => problems.map((problem) => ({ file, ...problem }));
  return { definition: definitionOf(exported), problems: [], locate };
}

/** Reads a flow file without checking its settings. A TypeScript or JavaScript flow is run. */
export function readFlow(path: string): FlowDocument {
  try {
    return isFlowModule(path) ? readFlowModule(path) : parseFlowText(readFlowText(path), path);
  } catch (error) {
    if (!(error instanceof FlowError)) throw error;
    return { definition: undefined, problems: error.problems, locate: (problems) => problems };
  }
}

/** Runs the module of a `process` node. Throws a FlowError. */
export function loadProcess(node: string, modulePath: string): ProcessDefinition {
  const report = new Report().at('nodes', node, 'module');
  try {
    if (statSync(modulePath, { throwIfNoEntry: false })?.isFile()) {
      const code = checkProcessCode(importDefault(modulePath), report);
      if (code) return code;
    } else report.add(`there is no file ${shownPath(modulePath)}`, "The path is relative to the flow's file.");
  } catch (error) {
    const problems = error instanceof FlowError ? error.problems : [{ message: messageOf(error) }];
    throw new FlowError(problems.map((problem) => ({ ...problem, node, path: ['nodes', node, 'module'] })));
  }
  throw new FlowError(report.problems);
}

/** Reads and checks a flow and the modules of its `process` nodes. Throws a FlowError with every problem. */
export function loadFlowSync(file: string): LoadedFlow {
  const document = readFlow(file);
  if (document.problems.length) throw new FlowError(document.problems);
  const { plan, problems, nodes } = checkFlow(document.definition);
  const path = resolve(file);
  const modulePaths: LoadedFlow['modulePaths'] = {};
  const processes: LoadedFlow['processes'] = {};
  for (const [name, { plan: node }] of nodes) {
    if (node.type !== 'process' || !node.module) continue;
    modulePaths[name] = resolve(dirname(path), node.module.replaceAll('\\', '/'));
    try {
      processes[name] = loadProcess(name, modulePaths[name]);
    } catch (error) {
      problems.push(...(error as FlowError).problems);
    }
  }
  if (!plan || problems.length) throw new FlowError(document.locate(problems));
  return { plan, processes, path, modulePaths };
}

export async function loadFlow(file: string): Promise<LoadedFlow> {
  return loadFlowSync(file);
}
