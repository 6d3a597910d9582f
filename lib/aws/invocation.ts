import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import type { MiddlewareObj } from '@middy/core';
import type { Context } from 'aws-lambda';
import { FlowStoppedError } from '../core/errors.ts';
import type { Runtime } from '../protocol/ports.ts';
import type { ProtocolSettings } from '../protocol/settings.ts';
import type { FlowResources } from './deployment.ts';
import { errorFields, type MetricValues, type Telemetry, type TelemetryOptions } from './telemetry.ts';

export interface HandlerOptions extends TelemetryOptions {
  resources: FlowResources;
  /** Starts the fire function without waiting for it to end. */
  nudge(): Promise<void>;
  dynamodb?: DynamoDBClient;
  settings?: Partial<ProtocolSettings>;
  /** Replaces the clock, the pauses or the ids. */
  runtime?: Partial<Runtime>;
}

export function runtimeOf(context: Context, overrides?: Partial<Runtime>): Runtime {
  return {
    now: () => Date.now(),
    remainingMs: () => context.getRemainingTimeInMillis(),
    uniqueId: () => randomUUID(),
    sleep: (ms) => sleep(ms),
    ...overrides,
  };
}

/** Ties log lines to their request, and logs a failure. */
export function observed<Event, Result>(
  telemetry: Telemetry,
  metricsOnFailure?: MetricValues,
): MiddlewareObj<Event, Result> {
  return {
    before({ context }) {
      telemetry.requestId = context.awsRequestId;
    },
    onError(request) {
      const { error } = request;
      const fields = errorFields(error);
      const message = error instanceof FlowStoppedError ? 'The flow is stopped' : 'The call failed';
      telemetry.log('ERROR', message, fields, metricsOnFailure);
      // Lambda logs every property of what is thrown, and a ProcessError holds the event.
      request.error = Object.assign(new Error(fields.reason), {
        name: fields.error,
        code: fields.code,
        stack: error?.stack,
      });
    },
  };
}
