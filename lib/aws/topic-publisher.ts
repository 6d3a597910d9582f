import { PublishBatchCommand, SNSClient } from '@aws-sdk/client-sns';
import { clientConfig } from './clients.ts';
import type { Publisher } from './notify.ts';

const attribute = (StringValue: string) => ({ DataType: 'String', StringValue });

export function topicPublisher(topicArn: string, client = new SNSClient(clientConfig())): Publisher {
  return async (messages) => {
    const PublishBatchRequestEntries = messages.map(({ header, body }) => ({
      Id: header.id,
      Message: body,
      MessageAttributes: {
        flow: attribute(header.flow),
        output: attribute(header.output),
        firedBy: attribute(header.firedBy),
      },
      ...(topicArn.endsWith('.fifo') && { MessageGroupId: header.rowId, MessageDeduplicationId: header.id }),
    }));
    const { Failed = [] } = await client.send(
      new PublishBatchCommand({ TopicArn: topicArn, PublishBatchRequestEntries }),
    );
    return {
      items: messages.filter(({ header }) => Failed.some(({ Id }) => Id === header.id)),
      reason: `SNS answered ${Failed[0]?.Code}`,
    };
  };
}
