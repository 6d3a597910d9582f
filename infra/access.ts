import type { Table } from 'aws-cdk-lib/aws-dynamodb';
import { Grant, type IGrantable } from 'aws-cdk-lib/aws-iam';
import type { IStream } from 'aws-cdk-lib/aws-kinesis';
import { distinctStreams, type Storage } from './storage.ts';

export function allow(grantee: IGrantable, service: string, actions: string[], resourceArns: string[]): void {
  Grant.addToPrincipal({ grantee, actions: actions.map((action) => `${service}:${action}`), resourceArns });
}

/** CDK's own grants would add scans, deletes and every index. */
export function allowOnTable(grantee: IGrantable, table: Table, actions: string[], index?: string): void {
  allow(grantee, 'dynamodb', actions, [index ? `${table.tableArn}/index/${index}` : table.tableArn]);
  table.encryptionKey?.grant(grantee, 'kms:Decrypt');
}

export function allowOnStreams(
  grantee: IGrantable,
  streams: Storage['streams'],
  actions: string[],
  keyActions: string[],
): void {
  const distinct: IStream[] = distinctStreams(streams).map(([, stream]) => stream);
  const arns = distinct.map(({ streamArn }) => streamArn);
  allow(grantee, 'kinesis', actions, arns);
  for (const { encryptionKey } of distinct) encryptionKey?.grant(grantee, ...keyActions);
}
