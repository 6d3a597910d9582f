import middy, { type MiddyfiedHandler } from '@middy/core';
import type { KinesisStreamBatchResponse, KinesisStreamEvent } from 'aws-lambda';
import { SECOND } from '../core/time.ts';
import type { Plan } from '../flow/plan.ts';
import { Ingest } from '../protocol/ingest.ts';
import { DEFAULT_SETTINGS } from '../protocol/settings.ts';
import { dynamoClient } from './clients.ts';
import { DeploymentError } from './deployment.ts';
import { type HandlerOptions, observed, runtimeOf } from './invocation.ts';
import { DynamoStateStore } from './state-store.ts';
import { Telemetry } from './telemetry.ts';

export interface IngestHandlerOptions extends HandlerOptions {
  plan: Plan;
}

export type IngestHandler = MiddyfiedHandler<KinesisStreamEvent, KinesisStreamBatchResponse>;

/** An ordinary batch logs nothing: at a call every few seconds a shard, the lines would show on the bill. */
export function createIngestHandler(options: IngestHandlerOptions): IngestHandler {
  const { plan, resources, nudge, dynamodb = dynamoClient() } = options;
  const telemetry = new Telemetry(plan, options);
  const state = new DynamoStateStore(dynamodb, resources.stateTable);
  const ingest = new Ingest(plan, { state, nudge }, { ...DEFAULT_SETTINGS, ...options.settings });

  return middy<KinesisStreamEvent, KinesisStreamBatchResponse>()
    .use(observed(telemetry))
    .handler(async ({ Records }, context) => {
      const batchItemFailures: KinesisStreamBatchResponse['batchItemFailures'] = [];
      if (!Records.length) return { batchItemFailures };
      const [{ eventID, eventSourceARN }] = Records;
      const [shard] = eventID.split(':');
      const records = Records.map(({ kinesis }) => ({
        sequence: kinesis.sequenceNumber,
        arrival: kinesis.approximateArrivalTimestamp * SECOND,
        data: kinesis.data,
      }));
      for (const source of sourcesOn(eventSourceARN, resources.streams)) {
        const report = await ingest.run({ source, shard, records }, runtimeOf(context, options.runtime));
        if (report.resumeAt === undefined) continue;
        // Lambda resumes at the lowest of these, and a source skips what it has already read.
        batchItemFailures.push({ itemIdentifier: report.resumeAt });
        telemetry.log('WARN', 'Time ran short, so the rest of the batch will come again', { source, shard, ...report });
      }
      return { batchItemFailures };
    });
}

function sourcesOn(streamArn: string, streams: Record<string, string>): string[] {
  const [, stream] = streamArn.split('/');
  const sources = Object.keys(streams).filter((source) => streams[source] === stream);
  if (!sources.length) throw new DeploymentError(`No source of this flow reads ${streamArn}.`);
  return sources;
}
