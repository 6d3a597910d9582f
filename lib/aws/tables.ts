import { createHash } from 'node:crypto';
import type { CreateTableCommandInput } from '@aws-sdk/client-dynamodb';
import { isoTime, SECOND, type Window } from '../core/time.ts';
import type { KeptRecord, ResultRow } from '../protocol/ports.ts';

export interface KeyAttribute {
  name: string;
  type: 'S' | 'N';
}

export interface KeyShape {
  partitionKey: KeyAttribute;
  sortKey: KeyAttribute;
}

export interface TableShape extends KeyShape {
  /** A global index that projects every attribute. */
  index?: KeyShape & { name: string };
}

const text = (name: string): KeyAttribute => ({ name, type: 'S' });

export const TIME_INDEX = { name: 'byTime', partitionKey: text('timePk'), sortKey: text('timeSk') };
export const STATE_TABLE: TableShape = { partitionKey: text('pk'), sortKey: { name: 'n', type: 'N' } };
export const RESULTS_TABLE: TableShape = { partitionKey: text('pk'), sortKey: text('sk'), index: TIME_INDEX };
export const KEPT_TABLE: TableShape = { partitionKey: text('pk'), sortKey: text('sk') };

/** In epoch seconds, in every table. */
export const TTL_ATTRIBUTE = 'expiresAt';

/** Spreads a flood of late or rejected events, since one partition takes 1,000 writes a second. */
export const KEPT_PARTITIONS = 8;

export function expiry(time: number): { [TTL_ATTRIBUTE]: { N: string } } {
  return { [TTL_ATTRIBUTE]: { N: `${Math.ceil(time / SECOND)}` } };
}

export function tableDefinition(shape: TableShape, name: string): CreateTableCommandInput {
  const keySchema = ({ partitionKey, sortKey }: KeyShape) => [
    { AttributeName: partitionKey.name, KeyType: 'HASH' as const },
    { AttributeName: sortKey.name, KeyType: 'RANGE' as const },
  ];
  const { index } = shape;
  return {
    TableName: name,
    BillingMode: 'PAY_PER_REQUEST',
    KeySchema: keySchema(shape),
    AttributeDefinitions: (index ? [shape, index] : [shape])
      .flatMap((keys) => [keys.partitionKey, keys.sortKey])
      .map((key) => ({ AttributeName: key.name, AttributeType: key.type })),
    GlobalSecondaryIndexes: index && [
      { IndexName: index.name, KeySchema: keySchema(index), Projection: { ProjectionType: 'ALL' } },
    ],
  };
}

const YEAR_0 = -62_167_219_200_000;
const YEAR_10000 = 253_402_300_800_000;
const DATE_RANGE = 8.64e15;

/** ISO 8601, which sorts as text. A window can reach past the years that it spells with four digits. */
export function timeKey(time: number): string {
  if (time >= YEAR_0 && time < YEAR_10000) return isoTime(time);
  const clamped = Math.max(-DATE_RANGE, Math.min(DATE_RANGE, time));
  return time < 0 ? `-${`${clamped + DATE_RANGE}`.padStart(16, '0')}` : `~${`${clamped}`.padStart(16, '0')}`;
}

function timeOfKey(key: string): number {
  if (key[0] === '-') return Number(key.slice(1)) - DATE_RANGE;
  return key[0] === '~' ? Number(key.slice(1)) : Date.parse(key);
}

const sha256 = (key: string) => createHash('sha256').update(key);

/** Two such parts and two times fit in a sort key of 1,024 bytes. */
const MAX_PART_BYTES = 400;

function keyPart(part: string): string {
  return Buffer.byteLength(part) <= MAX_PART_BYTES ? part.toWellFormed() : `sha256:${sha256(part).digest('hex')}`;
}

function bucketOf(key: string, buckets: number): number {
  return buckets === 1 ? 0 : sha256(key).digest().readUInt32BE() % buckets;
}

function outputPrefix(version: number, output: string): string {
  return `v${version}#${keyPart(encodeURIComponent(output.toWellFormed()))}`;
}

/** `group` is the key text of the group values, such as `["desk"]`. */
export function groupPartition(version: number, output: string, group: string): string {
  return `${outputPrefix(version, output)}#${keyPart(group)}`;
}

export function timePartition(version: number, output: string, bucket: number): string {
  return `${outputPrefix(version, output)}#${bucket}`;
}

export interface ItemKey {
  pk: string;
  sk: string;
}

export type ResultIdentity = Pick<ResultRow, 'output' | 'time' | 'window' | 'group' | 'position'>;

export function resultKeys(
  version: number,
  partitions: number,
  { output, time, window, group, position }: ResultIdentity,
): ItemKey & { timePk: string; timeSk: string } {
  const when = `${timeKey(time)}#${window ? timeKey(window.start) : ''}`;
  const timeSk = `${when}#${keyPart(group)}#${keyPart(position)}`;
  return {
    pk: groupPartition(version, output, group),
    sk: `${when}#${keyPart(position)}`,
    timePk: timePartition(version, output, bucketOf(timeSk, partitions)),
    timeSk,
  };
}

export function timesOfResult(sk: string): { time: number; window: Window | undefined } {
  const [last, start] = sk.split('#', 2);
  const time = timeOfKey(last);
  return { time, window: start ? { start: timeOfKey(start), end: time + 1 } : undefined };
}

/** A short name for a row that stays the same through its revisions. */
export function rowIdOf({ pk, sk }: ItemKey): string {
  return sha256(`${pk}\n${sk}`).digest('hex').slice(0, 32);
}

export function keptPartition(version: number, kind: KeptRecord['kind'], bucket: number): string {
  return `v${version}#${kind}#${bucket}`;
}

export function keptKey(version: number, { kind, id, keptAt, order: [arrival, , line] }: KeptRecord): ItemKey {
  return {
    pk: keptPartition(version, kind, bucketOf(id, KEPT_PARTITIONS)),
    sk: `${timeKey(keptAt)}#${timeKey(arrival)}#${`${line}`.padStart(16, '0')}#${keyPart(id)}`,
  };
}

/** Piece 0 is in the event's own item. */
export function keptPieceKey(event: ItemKey, piece: number): ItemKey {
  return { pk: `${event.pk}#${rowIdOf(event)}#${piece}`, sk: 'piece' };
}

export function leasePartition(version: number): string {
  return `lease#v${version}`;
}
