import { CloudFormationClient, DescribeStacksCommand } from '@aws-sdk/client-cloudformation';
import { DynamoDBClient, QueryCommand } from '@aws-sdk/client-dynamodb';
import { mockClient } from 'aws-sdk-client-mock';
import { expect, test } from 'vitest';
import { DEPLOYMENT_OUTPUT_DESCRIPTION, encodeDeployment } from '../../lib/aws/deployment.ts';
import { connect, InvalidRequestError } from '../../lib/client/index.ts';
import { programOf } from '../../lib/flow/program.ts';
import { devDeployment } from '../../lib/local/dev/resources.ts';
import { totalsFlow } from './flows.ts';

test("a stack's flow is found by name, and read in the region given", async () => {
  const Outputs = ['first', 'second'].map((name) => ({
    Description: DEPLOYMENT_OUTPUT_DESCRIPTION,
    OutputValue: encodeDeployment({ ...devDeployment(programOf(totalsFlow({ name })).plan), resultsTable: name }),
  }));
  mockClient(CloudFormationClient)
    .on(DescribeStacksCommand, { StackName: 'Shop' })
    .resolves({ Stacks: [{ Outputs } as never] });
  const dynamodb = mockClient(DynamoDBClient);
  dynamodb.on(QueryCommand).resolves({ Items: [] });

  const client = await connect({ stack: 'Shop', flow: 'second', region: 'eu-north-1' });
  await client.page();
  const [call] = dynamodb.commandCalls(QueryCommand);
  expect(call.args[0].input.TableName).toBe('second');
  expect(await call.thisValue.config.region()).toBe('eu-north-1');
});

test.each([{}, { stack: undefined }, { stack: 'Shop', dev: true }])('%j names no one target', async (target) => {
  await expect(connect(target as never)).rejects.toThrow(InvalidRequestError);
});
