import { CloudFormationClient, DescribeStacksCommand, type Stack } from '@aws-sdk/client-cloudformation';
import { type ClientOptions, clientConfig, isAwsError } from './clients.ts';
import { type Deployment, DeploymentError, deploymentsIn } from './deployment.ts';

/** Reads a flow's deployment from its stack's outputs. `flow` is needed only if the stack holds several. */
export async function findDeployment(stack: string, flow?: string, options?: ClientOptions): Promise<Deployment> {
  const { Outputs = [], StackStatus } = await describeStack(stack, options);
  const deployments = deploymentsIn(Outputs.map(({ OutputValue = '' }) => OutputValue));
  if (!deployments.length) {
    throw new DeploymentError(`Stack "${stack}" holds no Tidemark flow (its status is ${StackStatus}).`);
  }
  const matches = deployments.filter(({ plan }) => flow === undefined || plan.name === flow);
  if (matches.length === 1) return matches[0];
  const names = deployments.map(({ plan }) => `"${plan.name}"`).join(', ');
  throw new DeploymentError(
    flow === undefined
      ? `Stack "${stack}" holds several flows. Name one of ${names}.`
      : `Stack "${stack}" has no flow "${flow}". It holds ${names}.`,
  );
}

async function describeStack(stack: string, options?: ClientOptions): Promise<Stack> {
  const client = new CloudFormationClient(clientConfig(options));
  try {
    const { Stacks: [found] = [] } = await client.send(new DescribeStacksCommand({ StackName: stack }));
    if (found) return found;
  } catch (error) {
    if (!isAwsError(error, 'ValidationError')) throw error;
  } finally {
    client.destroy();
  }
  const region = await client.config.region();
  throw new DeploymentError(`There is no stack "${stack}" in ${region}. Check the name, the region and the profile.`);
}
