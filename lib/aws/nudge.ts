import { InvokeCommand, LambdaClient } from '@aws-sdk/client-lambda';
import { clientConfig } from './clients.ts';

/** Resolves once Lambda has queued a call of the fire function. */
export function invokeNudge(functionName: string, client = new LambdaClient(clientConfig())): () => Promise<void> {
  return async () => {
    await client.send(new InvokeCommand({ FunctionName: functionName, InvocationType: 'Event', Payload: '{}' }));
  };
}
