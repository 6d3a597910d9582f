import type { ProcessDefinition } from '../core/process.ts';
import { type AnyFlow, definitionOf, isFlow } from './builder.ts';
import { compileFlow } from './compile.ts';
import type { Program } from './plan.ts';
import { FlowError, Report } from './problems.ts';

const EXPORT_A_PROCESS = 'Write export default defineProcess({ onEvent(event, context) { ... } })';

/** Reports code that a `process` node could not run. */
export function checkProcessCode(code: unknown, report: Report): ProcessDefinition | undefined {
  const { onEvent, onTimer } = (code ?? {}) as Record<string, unknown>;
  if (typeof onEvent !== 'function') return report.add('its default export has no onEvent function', EXPORT_A_PROCESS);
  if (onTimer !== undefined && typeof onTimer !== 'function') {
    return report.add('its onTimer is not a function', 'Write onTimer(context, name) { ... }, or leave it out.');
  }
  for (const [name, handler] of Object.entries({ onEvent, onTimer })) {
    if (handler && Object.prototype.toString.call(handler) !== '[object Function]') {
      return report.add(`its ${name} must be a plain synchronous function`, 'Remove async or *, and use context.emit.');
    }
  }
  return code as ProcessDefinition;
}

/**
 * Compiles a built flow or a definition, with no file access. The code of a `process` node comes from `processes`, or
 * else from the `code` that the builder was given. Throws a FlowError.
 */
export function programOf(flow: AnyFlow | object, processes: Record<string, object> = {}): Program {
  const plan = compileFlow(definitionOf(flow));
  const given = { ...(isFlow(flow) && flow.processes), ...processes };
  const report = new Report();
  const program: Program = { plan, processes: {} };
  for (const { name } of plan.nodes.filter(({ type }) => type === 'process')) {
    const place = report.at('nodes', name, 'module');
    const code = given[name]
      ? checkProcessCode(given[name], place)
      : place.add(
          'its code was not given',
          "Import the module and pass it as `code`, or load the flow by its file's path.",
        );
    if (code) program.processes[name] = code;
  }
  if (report.problems.length) throw new FlowError(report.problems);
  return program;
}
