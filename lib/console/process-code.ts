import { statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import type { ProcessDefinition } from '../core/process.ts';
import { loadProcess } from '../flow/load.ts';
import { FlowError, type Problem, Report } from '../flow/problems.ts';
import { type JsonObject, nodesOf } from './json-data.ts';
import type { ModuleTrust } from './module-trust.ts';

export interface Processes {
  code: Record<string, ProcessDefinition>;
  problems: Problem[];
  /** Changes when a module's file does. */
  version: string;
}

/** Loads the trusted modules of `process` nodes, each once until its file changes. */
export class ProcessCode {
  private loaded = new Map<string, ProcessDefinition | FlowError>();

  constructor(
    private readonly flowPath: string,
    private readonly trust: ModuleTrust,
  ) {}

  of(definition: JsonObject): Processes {
    const report = new Report();
    const code: [string, ProcessDefinition][] = [];
    const inUse: typeof this.loaded = new Map();
    for (const [name, { type, module }] of nodesOf(definition)) {
      if (type !== 'process' || typeof module !== 'string' || !module) continue;
      if (!this.trust.allows(module)) {
        report
          .at('nodes', name, 'module')
          .add('is saved, but the console runs no code that was named in the page', 'Restart the console to run it.');
        continue;
      }
      const path = resolve(dirname(this.flowPath), module.replaceAll('\\', '/'));
      const key = JSON.stringify([name, path, statSync(path, { throwIfNoEntry: false })?.mtimeMs]);
      const result = this.loaded.get(key) ?? attempt(name, path);
      inUse.set(key, result);
      if (result instanceof FlowError) report.problems.push(...result.problems);
      else code.push([name, result]);
    }
    this.loaded = inUse;
    return { code: Object.fromEntries(code), problems: report.problems, version: [...inUse.keys()].join() };
  }
}

function attempt(node: string, path: string): ProcessDefinition | FlowError {
  try {
    return loadProcess(node, path);
  } catch (error) {
    if (error instanceof FlowError) return error;
    throw error;
  }
}
