import { type FieldList, type Inspection, inspectFlow } from '../flow/compile.ts';
import type { Program } from '../flow/plan.ts';
import { formatProblems, type Problem } from '../flow/problems.ts';
import type { NodeView, ProblemView } from './api.ts';
import { asJson, inputsOf, type Json, type JsonObject, nodesOf } from './json-data.ts';
import type { Processes } from './process-code.ts';

export function problemView(problem: Problem): ProblemView {
  const path = problem.node === undefined ? problem.path : problem.path.slice(2);
  return { path, message: formatProblems([{ ...problem, node: undefined }]).replace('\n  ', '\n') };
}

function isUnset(settings: JsonObject, { path }: ProblemView): boolean {
  const value = path.reduce<Json | undefined>((outer, step) => (outer as JsonObject | undefined)?.[step], settings);
  return value === undefined || value === '';
}

const namesIn = (list: FieldList | undefined): string[] => list?.fields.map(({ name }) => name) ?? [];

export function nodeViews(
  definition: JsonObject,
  { nodes, problems }: Inspection,
  sourceFields: Map<string, string[]>,
): NodeView[] {
  const read = new Set(nodesOf(definition).flatMap(([, settings]) => inputsOf(settings)));
  return nodesOf(definition).map(([name, settings]) => {
    const found = Object.hasOwn(nodes, name) ? nodes[name] : undefined;
    const own = problems.filter(({ node }) => node === name).map(problemView);
    const unfinished = own.every((problem) => isUnset(settings, problem)) ? 'unconfigured' : 'error';
    const hasWindow = found?.reusableWindow && (found.reused || 'window' in settings);
    return {
      name,
      state: own.length ? unfinished : 'valid',
      problems: own,
      inputFields: settings.type === 'source' ? [sourceFields.get(name) ?? []] : (found?.input.map(namesIn) ?? []),
      ownFields: namesIn(found?.beforeRename),
      reusableWindow: hasWindow ? asJson(found.reusableWindow) : undefined,
      output: settings.output === true || !read.has(name),
    };
  });
}

/** As much of an unfinished flow as can run, with every node an output. */
export function runnablePart(
  definition: JsonObject,
  processes: Processes,
  hasSample: (source: string) => boolean,
): Program | undefined {
  let nodes = nodesOf(definition).filter(([name, { type }]) => {
    if (type === 'process') return Object.hasOwn(processes.code, name);
    return type !== 'source' || hasSample(name);
  });
  while (nodes.length) {
    const outputs = Object.fromEntries(nodes.map(([name, settings]) => [name, { ...settings, output: true }]));
    const { plan, problems } = inspectFlow({ name: 'preview', nodes: outputs });
    if (plan) return { plan, processes: processes.code };
    const broken = new Set(problems.map(({ node }) => node));
    nodes = broken.has(undefined) ? [] : nodes.filter(([name]) => !broken.has(name));
  }
  return undefined;
}
