import { Duration, type Stack } from 'aws-cdk-lib';
import { EventBus } from 'aws-cdk-lib/aws-events';
import type { IGrantable } from 'aws-cdk-lib/aws-iam';
import { Stream } from 'aws-cdk-lib/aws-kinesis';
import type { IKey } from 'aws-cdk-lib/aws-kms';
import type { ITopic } from 'aws-cdk-lib/aws-sns';
import { TidemarkFlow } from 'tidemark/cdk';

declare const stack: Stack;
declare const streamArn: string;
declare const streamKey: IKey;
declare const pager: ITopic;
declare const checkout: IGrantable;
declare const reports: IGrantable;

const orders = Stream.fromStreamAttributes(stack, 'Orders', { streamArn, encryptionKey: streamKey });

const sales = new TidemarkFlow(stack, 'Sales', {
  flow: 'flows/sales.yaml',
  stream: orders,
  resultRetention: Duration.days(400),
  notify: new EventBus(stack, 'Rows'),
  alarms: { topic: pager, lateEvents: 100 },
});
sales.grantWrite(checkout);
sales.grantRead(reports);

new TidemarkFlow(stack, 'Fraud', { flow: 'flows/fraud.ts', stream: orders });
