import { TidemarkError } from '../core/errors.ts';
import { type Plan, sourcesOf } from '../flow/plan.ts';

export const MOST_RESULT_PARTITIONS = 100;

/** Where a flow's data is. */
export interface FlowResources {
  /** Stream names by source. Sources can share a stream. */
  streams: Record<string, string>;
  stateTable: string;
  resultsTable: string;
  keptTable: string;
  /** How many partitions of the time index an output's rows are spread over. */
  resultPartitions: number;
}

/** All that a client must know of a flow, deployed or under `dev`. It is plain JSON. */
export interface Deployment extends FlowResources {
  plan: Plan;
}

/** A deployment cannot be found or understood. */
export class DeploymentError extends TidemarkError {
  override readonly name = 'DeploymentError';
}

const FORMAT = 1;

/** Templates name streams by position, so that no text from a flow is ever read as template syntax. */
export function streamList(plan: Plan, streams: FlowResources['streams']): string[] {
  return sourcesOf(plan).map(({ name }) => streams[name]);
}

export function streamsBySource(plan: Plan, names: string[]): FlowResources['streams'] {
  return Object.fromEntries(sourcesOf(plan).map(({ name }, i) => [name, names[i]]));
}

export function encodeDeployment({ plan, streams, ...tables }: Deployment): string {
  const encodedPlan = Buffer.from(JSON.stringify(plan)).toString('base64');
  return JSON.stringify({ tidemark: FORMAT, ...tables, streams: streamList(plan, streams), plan: encodedPlan });
}

/** The deployments among a stack's outputs, which hold one for each flow. */
export function deploymentsIn(outputs: string[]): Deployment[] {
  return outputs.filter((text) => text.startsWith('{"tidemark":')).map(decodeDeployment);
}

function decodeDeployment(text: string): Deployment {
  const { tidemark: format, plan: encodedPlan, streams, ...tables } = JSON.parse(text);
  if (format !== FORMAT) {
    throw new DeploymentError(
      `The flow was deployed in format ${format}, and this Tidemark reads ${FORMAT}. Upgrade it.`,
    );
  }
  const plan: Plan = JSON.parse(Buffer.from(encodedPlan, 'base64').toString());
  return { ...tables, plan, streams: streamsBySource(plan, streams) };
}
