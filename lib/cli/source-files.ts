import { type Plan, type SourcePlan, sourcesOf } from '../flow/plan.ts';
import { UsageError } from './usage-error.ts';

export interface SourceFile {
  source: SourcePlan;
  /** `-` is standard input. */
  path: string;
}

/** Reads arguments of the form `SOURCE=FILE`, or `FILE` for a flow with one source. */
export function sourceFiles(plan: Plan, args: string[]): SourceFile[] {
  const sources = sourcesOf(plan);
  const files = args.map((arg) => {
    const named = sources.find(({ name }) => arg.startsWith(`${name}=`));
    if (named) return { source: named, path: arg.slice(named.name.length + 1) };
    if (sources.length === 1) return { source: sources[0], path: arg };
    const forms = sources.map(({ name }) => `${name}=FILE`).join(' or ');
    throw new UsageError(`The flow has several sources, so say which one "${arg}" is for: ${forms}.`);
  });
  if (files.filter(({ path }) => path === '-').length > 1) {
    throw new UsageError('Standard input (-) can be read only once.');
  }
  return files;
}
