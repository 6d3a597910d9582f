import type { KinesisStreamRecord } from 'aws-lambda';
import { BATCH_SIZE } from '../../aws/defaults.ts';
import { SECOND } from '../../core/time.ts';
import { ASSUMED } from './assumptions.ts';
import type { Template } from './sample.ts';
import type { Usage } from './usage.ts';

export const MAX_RECORD_BYTES = 1024 * 1024;
const SHARD_LIMITS = { records: 1000, bytes: 1e6 };
const PUT_UNIT_BYTES = 25 * 1024;
const LAMBDA_PAYLOAD_BYTES = 6 * 1024 * 1024;
const FIRST_SEQUENCE = 10n ** 55n;

/** What one source is sent. */
export interface Traffic {
  source: string;
  sample: Template[];
  /** Events a second. */
  rate: number;
  linesPerRecord: number;
  shards: number;
}

export function meanBytes(sample: Template[]): number {
  return sample.reduce((total, { bytes }) => total + bytes + 1, 0) / Math.max(1, sample.length);
}

export function shardsNeeded({ sample, rate, linesPerRecord }: Omit<Traffic, 'shards'>): number {
  const load = Math.max(rate / linesPerRecord / SHARD_LIMITS.records, (rate * meanBytes(sample)) / SHARD_LIMITS.bytes);
  return Math.max(1, Math.ceil(load / ASSUMED.shardLoad));
}

/** One shard's records, evenly spaced and made on demand. Every shard goes through the whole sample. */
export class ShardFeed {
  readonly id: string;
  private delivered = 0;

  constructor(
    readonly traffic: Traffic,
    readonly index: number,
    private readonly start: number,
  ) {
    this.id = `shardId-${`${index}`.padStart(12, '0')}`;
  }

  hasRecordAfter(sequence: string | undefined, now: number): boolean {
    return this.arrivalOf(sequence === undefined ? 0 : Number(BigInt(sequence) - FIRST_SEQUENCE) + 1) <= now;
  }

  /** The next event that Lambda would hand to ingest, as JSON, if any record has come. */
  nextBatch(now: number, usage: Usage): string | undefined {
    const records: string[] = [];
    for (let bytes = 0; records.length < BATCH_SIZE && this.arrivalOf(this.delivered) <= now; ) {
      const record = JSON.stringify(this.record(this.delivered++, usage));
      records.push(record);
      bytes += record.length;
      if (bytes + record.length > LAMBDA_PAYLOAD_BYTES) break;
    }
    return records.length ? `{"Records":[${records.join()}]}` : undefined;
  }

  private arrivalOf(record: number): number {
    const { rate, linesPerRecord, shards } = this.traffic;
    return this.start + Math.floor(((record * shards + this.index + 1) * linesPerRecord * SECOND) / rate);
  }

  private record(number: number, usage: Usage): KinesisStreamRecord {
    const { source, sample, linesPerRecord, shards } = this.traffic;
    const arrival = this.arrivalOf(number);
    const lines: string[] = [];
    let bytes = 0;
    for (let event = number * linesPerRecord; lines.length < linesPerRecord; event++) {
      const template = sample[event % sample.length];
      lines.push(template.render(arrival, Math.floor(event / sample.length) * shards + this.index));
      bytes += template.bytes + 1;
    }
    usage.events += lines.length;
    usage.putUnits += Math.ceil(bytes / PUT_UNIT_BYTES);
    return lambdaRecord(streamName(source), this.id, number, arrival, lines.join('\n'));
  }
}

export const streamName = (source: string): string => encodeURIComponent(source);

/** A shard's record of this number, with every field that Lambda's runtime has to parse. */
export function lambdaRecord(
  stream: string,
  shard: string,
  number: number,
  arrival: number,
  data: string,
): KinesisStreamRecord {
  const sequenceNumber = `${FIRST_SEQUENCE + BigInt(number)}`;
  return {
    kinesis: {
      kinesisSchemaVersion: '1.0',
      partitionKey: `${number}`,
      sequenceNumber,
      data: Buffer.from(data).toString('base64'),
      approximateArrivalTimestamp: arrival / SECOND,
    },
    eventSource: 'aws:kinesis',
    eventVersion: '1.0',
    eventID: `${shard}:${sequenceNumber}`,
    eventName: 'aws:kinesis:record',
    invokeIdentityArn: 'arn:aws:iam::123456789012:role/ingest',
    awsRegion: 'us-east-1',
    eventSourceARN: `arn:aws:kinesis:us-east-1:123456789012:stream/${stream}`,
  };
}
