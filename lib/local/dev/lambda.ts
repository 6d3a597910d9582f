import { randomUUID } from 'node:crypto';
import type { _Record as KinesisRecord } from '@aws-sdk/client-kinesis';
import type { Context, KinesisStreamEvent } from 'aws-lambda';
import { MINUTE, SECOND } from '../../core/time.ts';

const REGION = 'us-east-1';
const ACCOUNT = '000000000000';
const TIMEOUT_MS = 15 * MINUTE;

/** Once `stopping` is aborted no time remains, so that a long call ends at its next safe point. */
export function lambdaContext(functionName: string, stopping: AbortSignal): Context {
  const deadline = Date.now() + TIMEOUT_MS;
  return {
    functionName,
    functionVersion: '$LATEST',
    invokedFunctionArn: `arn:aws:lambda:${REGION}:${ACCOUNT}:function:${functionName}`,
    awsRequestId: randomUUID(),
    getRemainingTimeInMillis: () => (stopping.aborted ? 0 : deadline - Date.now()),
  } as Context;
}

function base64(bytes: Uint8Array = new Uint8Array()): string {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString('base64');
}

/** A batch as Lambda's event source mapping delivers it. */
export function kinesisEvent(stream: string, shard: string, records: KinesisRecord[]): KinesisStreamEvent {
  return {
    Records: records.map(({ SequenceNumber = '', PartitionKey = '', Data, ApproximateArrivalTimestamp }) => ({
      eventSource: 'aws:kinesis',
      eventVersion: '1.0',
      eventName: 'aws:kinesis:record',
      eventID: `${shard}:${SequenceNumber}`,
      eventSourceARN: `arn:aws:kinesis:${REGION}:${ACCOUNT}:stream/${stream}`,
      invokeIdentityArn: `arn:aws:iam::${ACCOUNT}:role/ingest`,
      awsRegion: REGION,
      kinesis: {
        kinesisSchemaVersion: '1.0',
        partitionKey: PartitionKey,
        sequenceNumber: SequenceNumber,
        data: base64(Data),
        approximateArrivalTimestamp: Number(ApproximateArrivalTimestamp) / SECOND,
      },
    })),
  };
}
