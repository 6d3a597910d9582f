import { createHash } from 'node:crypto';
import { PbfReader } from 'pbf';
import { startsWith } from './bytes.ts';

const MAGIC = [0xf3, 0x89, 0x9a, 0xc2];
const CHECKSUM_BYTES = 16;
const RECORDS_FIELD = 3;
const DATA_FIELD = 3;

function readData(field: number, records: Buffer[], reader: PbfReader): void {
  if (field !== DATA_FIELD) return;
  const data = reader.readBytes();
  records.push(Buffer.from(data.buffer, data.byteOffset, data.length));
}

function readRecord(field: number, records: Buffer[], reader: PbfReader): void {
  if (field === RECORDS_FIELD) reader.readMessage(readData, records);
}

/** The user records of a Kinesis Producer Library aggregate. As in AWS's own readers, anything else is a plain record. */
export function deaggregate(record: Buffer): Buffer[] | undefined {
  if (!startsWith(record, MAGIC) || record.length < MAGIC.length + CHECKSUM_BYTES) return undefined;
  const message = record.subarray(MAGIC.length, -CHECKSUM_BYTES);
  if (!createHash('md5').update(message).digest().equals(record.subarray(-CHECKSUM_BYTES))) return undefined;
  try {
    const reader = new PbfReader(message);
    const records = reader.readFields(readRecord, []);
    return reader.pos === message.length ? records : undefined;
  } catch {
    return undefined;
  }
}
