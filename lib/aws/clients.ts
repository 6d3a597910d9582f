import { DynamoDBClient, type DynamoDBClientConfig } from '@aws-sdk/client-dynamodb';
import { KinesisClient } from '@aws-sdk/client-kinesis';
import { NodeHttpHandler } from '@smithy/node-http-handler';

/** Whatever is left out follows the SDK's usual rules. */
export interface ClientOptions extends Pick<DynamoDBClientConfig, 'credentials' | 'profile' | 'maxAttempts'> {
  region?: string;
  endpoint?: string;
  /** For each try of a call. Default 5 s, so that all tries end within the time that a function holds in reserve. */
  timeoutMs?: number;
}

export type ClientConfig = Omit<ClientOptions, 'timeoutMs'> & {
  requestHandler: NodeHttpHandler;
  cacheMiddleware: boolean;
};

/** The SDK sets no timeout itself. HTTP/1.1 is spoken to Kinesis too, since HTTP/2 times only silence. */
export function clientConfig({ timeoutMs = 5000, ...options }: ClientOptions = {}): ClientConfig {
  const requestHandler = new NodeHttpHandler({
    connectionTimeout: timeoutMs,
    requestTimeout: timeoutMs,
    throwOnRequestTimeout: true,
    socketTimeout: timeoutMs,
  });
  const given = Object.entries(options).filter(([, value]) => value !== undefined);
  return { maxAttempts: 3, cacheMiddleware: true, ...Object.fromEntries(given), requestHandler };
}

export function dynamoClient(options?: ClientOptions): DynamoDBClient {
  return new DynamoDBClient(clientConfig(options));
}

export function kinesisClient(options?: ClientOptions): KinesisClient {
  return new KinesisClient(clientConfig(options));
}

/** The SDK names its errors after the service's error codes. */
export function isAwsError(error: unknown, name: string): error is Error {
  return error instanceof Error && error.name === name;
}

/** False if the call failed with the error of this name. Any other failure is thrown. */
export async function succeeded(call: Promise<unknown>, refusal: string): Promise<boolean> {
  try {
    await call;
    return true;
  } catch (error) {
    if (isAwsError(error, refusal)) return false;
    throw error;
  }
}

/** False if the write's condition did not hold. */
export function conditionHeld(write: Promise<unknown>): Promise<boolean> {
  return succeeded(write, 'ConditionalCheckFailedException');
}
