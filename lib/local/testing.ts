import { fileURLToPath } from 'node:url';
import type { Row } from '../core/values.ts';
import type { Flow } from '../flow/builder.ts';
import { loadFlowSync } from '../flow/load.ts';
import type { Program } from '../flow/plan.ts';
import { programOf } from '../flow/program.ts';
import { FlowTest, type TestOptions } from './testing-flow.ts';

export type { FlowTest, Instant, TestKeptEvent, TestOptions, TestResult } from './testing-flow.ts';

export interface TestFlowOptions extends TestOptions {
  /** The code of `process` nodes, by name. A path, and a builder that was given `code`, need none. */
  processes?: Record<string, object>;
}

function toProgram(flow: object | string, processes: Record<string, object> = {}): Program {
  const isPath = typeof flow === 'string' || flow instanceof URL;
  if (!isPath && !('plan' in flow)) return programOf(flow, processes);
  const program = isPath ? loadFlowSync(typeof flow === 'string' ? flow : fileURLToPath(flow)) : (flow as Program);
  return { plan: program.plan, processes: { ...program.processes, ...(processes as Program['processes']) } };
}

/** Runs a flow in memory, with no services. Throws a FlowError if it is invalid. */
export function testFlow<Rows extends object, Events extends object>(
  flow: Flow<Rows, Events>,
  options?: TestFlowOptions,
): FlowTest<Rows, Events>;
/** Takes a flow's path, its definition as a file would hold it, or a loaded program. */
export function testFlow<Rows = Record<string, Row>>(
  flow: object | string,
  options?: TestFlowOptions,
): FlowTest<Rows, Record<string, object>>;
export function testFlow(flow: object | string, options: TestFlowOptions = {}): unknown {
  return new FlowTest(toProgram(flow, options.processes), options);
}
