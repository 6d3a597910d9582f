import { EventBridgeClient, PutEventsCommand } from '@aws-sdk/client-eventbridge';
import { clientConfig } from './clients.ts';
import type { Publisher } from './notify.ts';

export function eventBusPublisher(bus: string, client = new EventBridgeClient(clientConfig())): Publisher {
  return async (messages) => {
    const Entries = messages.map(({ header, body }) => ({
      EventBusName: bus,
      Source: 'tidemark',
      DetailType: header.withdrawn ? 'Row withdrawn' : 'Row written',
      Detail: body,
    }));
    const { Entries: replies = [], FailedEntryCount } = await client.send(new PutEventsCommand({ Entries }));
    return {
      items: FailedEntryCount ? messages.filter((_, i) => !replies[i]?.EventId) : [],
      reason: `EventBridge answered ${replies.find(({ ErrorCode }) => ErrorCode)?.ErrorCode}`,
    };
  };
}
