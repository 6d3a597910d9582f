import type { Plan } from '../flow/plan.ts';
import { DeploymentError, type FlowResources, streamList, streamsBySource } from './deployment.ts';

/** How long items are stored after they are written. Forever if absent. */
export interface Retention {
  resultsMs?: number;
  keptMs?: number;
}

/** What the construct tells the functions. The plan is bundled instead, since the environment holds only 4 KB. */
export interface FunctionConfig {
  resources: FlowResources;
  retention: Retention;
  /** With the flow's name, it makes the dimensions of the metrics. */
  stack: string;
  /** Absent in the fire function itself. */
  fireFunction?: string;
  /** The ARN of an event bus or a topic. */
  notify?: string;
}

const VARIABLE = 'TIDEMARK_CONFIG';

export function environmentOf(plan: Plan, { resources, ...rest }: FunctionConfig): Record<string, string> {
  const streams = streamList(plan, resources.streams);
  return { [VARIABLE]: JSON.stringify({ ...rest, resources: { ...resources, streams } }) };
}

export function readEnvironment(plan: Plan): FunctionConfig & { fireFunction: string } {
  const text = process.env[VARIABLE];
  if (!text) throw new DeploymentError(`${VARIABLE} is not set. Deploy this function with the Tidemark construct.`);
  const { resources, ...rest } = JSON.parse(text);
  return {
    fireFunction: process.env.AWS_LAMBDA_FUNCTION_NAME,
    ...rest,
    resources: { ...resources, streams: streamsBySource(plan, resources.streams) },
  };
}
