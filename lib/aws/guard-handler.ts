import type { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import middy, { type MiddyfiedHandler } from '@middy/core';
import type { CloudFormationCustomResourceEvent } from 'aws-lambda';
import { messageOf } from '../core/errors.ts';
import type { Plan } from '../flow/plan.ts';
import { checkDeployable } from '../protocol/guard.ts';
import { sendAll } from './batches.ts';
import { dynamoClient } from './clients.ts';
import type { FlowResources } from './deployment.ts';
import { observed } from './invocation.ts';
import { checkPartitions } from './partition-check.ts';
import { DynamoStateStore } from './state-store.ts';
import { errorFields, Telemetry, type TelemetryOptions } from './telemetry.ts';

/** CloudFormation takes a reply of 4,096 bytes. */
const MAX_REASON_BYTES = 1500;
const REPLY_TIMEOUT_MS = 10_000;

export interface GuardHandlerOptions extends TelemetryOptions {
  plan: Plan;
  resources: FlowResources;
  dynamodb?: DynamoDBClient;
}

export type GuardHandler = MiddyfiedHandler<CloudFormationCustomResourceEvent, void>;

/**
 * A custom resource that fails a deployment whose flow does not fit what is stored. Each fingerprint and partition
 * count is a resource of its own, so only `Create` has anything to check, and nothing that a rollback sends can fail.
 */
export function createGuardHandler(options: GuardHandlerOptions): GuardHandler {
  const { plan, resources, dynamodb = dynamoClient() } = options;
  const telemetry = new Telemetry(plan, options);

  async function objection(): Promise<string | undefined> {
    try {
      await checkDeployable(new DynamoStateStore(dynamodb, resources.stateTable), plan);
      await checkPartitions(dynamodb, plan, resources);
      // Without a first value, the alarm for a stopped flow would go off as soon as it is made.
      telemetry.log('INFO', 'The flow fits its stored state', {}, { Running: 1 });
      return undefined;
    } catch (error) {
      telemetry.log('ERROR', 'The deployment is refused', errorFields(error));
      return messageOf(error);
    }
  }

  return middy<CloudFormationCustomResourceEvent, void>()
    .use(observed(telemetry))
    .handler(async (event) => reply(event, event.RequestType === 'Create' ? await objection() : undefined));
}

/** Without a reply, CloudFormation waits until the resource times out. */
function reply(event: CloudFormationCustomResourceEvent, objection: string | undefined): Promise<void> {
  const body = JSON.stringify({
    Status: objection === undefined ? 'SUCCESS' : 'FAILED',
    Reason: objection && Buffer.from(objection).toString('utf8', 0, MAX_REASON_BYTES),
    PhysicalResourceId: 'PhysicalResourceId' in event ? event.PhysicalResourceId : event.LogicalResourceId,
    StackId: event.StackId,
    RequestId: event.RequestId,
    LogicalResourceId: event.LogicalResourceId,
  });
  return sendAll([body], async (items) => {
    try {
      // The URL is signed for no content type, and `fetch` would give one to text.
      const request = { method: 'PUT', body: Buffer.from(body), signal: AbortSignal.timeout(REPLY_TIMEOUT_MS) };
      const { ok, status } = await fetch(event.ResponseURL, request);
      return { items: ok ? [] : items, reason: `CloudFormation answered with HTTP ${status}` };
    } catch (error) {
      return { items, reason: messageOf(error) };
    }
  });
}
