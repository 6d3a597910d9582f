import { CloudFormationClient } from '@aws-sdk/client-cloudformation';
import { ListTablesCommand } from '@aws-sdk/client-dynamodb';
import { ListStreamsCommand } from '@aws-sdk/client-kinesis';
import { LambdaClient } from '@aws-sdk/client-lambda';
import { mockClient } from 'aws-sdk-client-mock';
import { describe, expect, onTestFinished, test } from 'vitest';
import { clientConfig, dynamoClient, kinesisClient } from '../../lib/aws/clients.ts';
import { encodeDeployment } from '../../lib/aws/deployment.ts';
import { invokeNudge } from '../../lib/aws/nudge.ts';
import { findDeployment } from '../../lib/aws/stack-lookup.ts';
import { awsError, LOCAL, MOCKED } from './embedded.ts';
import { listening } from './sandbox.ts';

describe.each([
  ['never answers', () => {}],
  ['stalls in the middle of its answer', (_, response) => response.writeHead(200).write('{')],
])('a call to a server that %s times out', (_, serve) => {
  test.each([
    ['DynamoDB', dynamoClient, new ListTablesCommand({})],
    ['Kinesis', kinesisClient, new ListStreamsCommand({})],
  ])('%s', async (_, makeClient, command) => {
    const endpoint = await listening(serve);
    const client = makeClient({ ...LOCAL, endpoint, timeoutMs: 200, maxAttempts: 1 });
    await expect(client.send(command)).rejects.toMatchObject({ name: 'TimeoutError' });
  });
});

test('a nudge is an asynchronous invoke, and its failure is seen', async () => {
  const client = new LambdaClient(clientConfig(MOCKED));
  const mock = mockClient(client).rejects(awsError('TooManyRequestsException'));
  await expect(invokeNudge('fire', client)()).rejects.toThrow('TooManyRequestsException');
  expect(mock.call(0).args[0].input).toMatchObject({ FunctionName: 'fire', InvocationType: 'Event' });
});

describe('finding a flow by its stack', () => {
  function stackOf(...flows) {
    const mock = mockClient(CloudFormationClient);
    onTestFinished(() => mock.restore());
    const Outputs = flows.map((name) => ({
      OutputValue: encodeDeployment({ plan: { name, nodes: [] }, streams: {}, resultsTable: `${name}-results` }),
    }));
    return mock.resolves({ Stacks: [{ StackStatus: 'CREATE_COMPLETE', Outputs: [{ OutputValue: 'x' }, ...Outputs] }] });
  }
  const find = (flow) => findDeployment('Shop', flow, MOCKED);

  test('the only flow needs no name', async () => {
    stackOf('a');
    expect(await find()).toMatchObject({ resultsTable: 'a-results' });
  });

  test('one of several is found by name', async () => {
    stackOf('a', 'b');
    expect(await find('b')).toMatchObject({ resultsTable: 'b-results' });
    await expect(find()).rejects.toThrow('Name one of "a", "b"');
    await expect(find('c')).rejects.toThrow('has no flow "c". It holds "a", "b"');
  });

  test('a stack without flows, a missing stack and a denied call are told apart', async () => {
    const mock = stackOf();
    await expect(find()).rejects.toThrow('holds no Tidemark flow');
    mock.rejects(awsError('ValidationError'));
    await expect(find()).rejects.toThrow('There is no stack "Shop" in us-east-1');
    mock.rejects(awsError('AccessDenied'));
    await expect(find()).rejects.toThrow('AccessDenied');
  });
});
