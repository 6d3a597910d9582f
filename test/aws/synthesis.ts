import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { App, Stack } from 'aws-cdk-lib';
import { afterAll } from 'vitest';
import { deploymentsIn } from '../../lib/aws/deployment.ts';
import { packagePath } from '../../lib/core/package-root.ts';
import { flowDefinition } from './flows/definition.ts';

export const EVERY_NODE = packagePath('test', 'aws', 'flows', 'every-node.yaml');

const root = mkdtempSync(join(tmpdir(), 'tidemark-aws-'));
afterAll(() => rmSync(root, { recursive: true }));

export const scratch = () => mkdtempSync(join(root, 'case-'));

/** Without `bundle`, CDK skips esbuild. */
export function newStack({ bundle = false, env = undefined } = {}) {
  const app = new App({ outdir: scratch(), context: bundle ? {} : { 'aws:cdk:bundling-stacks': [] } });
  return new Stack(app, 'Test', { env });
}

export function flowFile(settings = {}) {
  const path = join(scratch(), 'flow.json');
  writeFileSync(path, JSON.stringify(flowDefinition(settings)));
  return path;
}

/** A synthesised template, with its references resolved as if each resource were named after its logical id. */
export function deployed(stack) {
  const assembly = App.of(stack).synth();
  const { template } = assembly.getStackArtifact(stack.artifactId);
  const arn = (service, path) => `arn:aws:${service}:us-east-1:123456789012:${path}`;
  const arns = {
    'AWS::DynamoDB::Table': (id) => arn('dynamodb', `table/${id}`),
    'AWS::Kinesis::Stream': (id) => arn('kinesis', `stream/${id}`),
    'AWS::Lambda::Function': (id) => arn('lambda', `function:${id}`),
    'AWS::Events::EventBus': (id) => arn('events', `event-bus/${id}`),
  };
  const resolve = (value) => {
    if (typeof value !== 'object' || value === null) return value;
    if (Array.isArray(value)) return value.map(resolve);
    if (value.Ref) return value.Ref;
    if (value['Fn::Join']) return resolve(value['Fn::Join'][1]).join(value['Fn::Join'][0]);
    const [id] = value['Fn::GetAtt'] ?? [];
    if (id) return arns[template.Resources[id].Type]?.(id) ?? id;
    return Object.fromEntries(Object.entries(value).map(([name, inner]) => [name, resolve(inner)]));
  };
  const resources = Object.entries(template.Resources).map(([id, { Properties, ...attributes }]) => ({
    id,
    ...attributes,
    ...resolve(Properties),
  }));
  const all = (type) => resources.filter(({ Type }) => Type === `AWS::${type}`);
  return {
    directory: assembly.directory,
    deployments: deploymentsIn(Object.values(resolve(template.Outputs)).map(({ Value }) => Value)),
    all,
    lambda: (kind) => all('Lambda::Function').find(({ Description }) => Description.includes(` ${kind} `)),
    /** Each `action resource` that the role may use. */
    permissions: (role) =>
      all('IAM::Policy')
        .filter(({ Roles }) => Roles.includes(role))
        .flatMap(({ PolicyDocument }) => PolicyDocument.Statement)
        .filter(({ Effect }) => Effect === 'Allow')
        .flatMap(({ Action, Resource }) =>
          [Action].flat().flatMap((action) => [Resource].flat().map((resource) => `${action} ${resource}`)),
        ),
  };
}
