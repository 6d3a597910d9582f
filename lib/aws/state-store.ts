import { type DynamoDBClient, GetItemCommand, PutItemCommand, type QueryCommandInput } from '@aws-sdk/client-dynamodb';
import { SECOND } from '../core/time.ts';
import type { StateStore, StoredItem } from '../protocol/ports.ts';
import { conditionHeld } from './clients.ts';
import { type Item, queryPages } from './items.ts';
import { expiry, TTL_ATTRIBUTE } from './tables.ts';

export function stateKey(partition: string, index: number): Item {
  return { pk: { S: partition }, n: { N: `${index}` } };
}

function toItem({ partition, index, body, expiresAt }: StoredItem): Item {
  return { ...stateKey(partition, index), body: { B: body }, ...(expiresAt !== undefined && expiry(expiresAt)) };
}

function fromItem(item: Item): StoredItem {
  const expires = item[TTL_ATTRIBUTE];
  return {
    partition: item.pk.S as string,
    index: Number(item.n.N),
    body: item.body.B as Uint8Array,
    ...(expires && { expiresAt: Number(expires.N) * SECOND }),
  };
}

export class DynamoStateStore implements StateStore {
  constructor(
    private readonly client: DynamoDBClient,
    private readonly table: string,
  ) {}

  putIfAbsent(item: StoredItem): Promise<boolean> {
    const put = { TableName: this.table, Item: toItem(item), ConditionExpression: 'attribute_not_exists(pk)' };
    return conditionHeld(this.client.send(new PutItemCommand(put)));
  }

  async put(item: StoredItem): Promise<void> {
    await this.client.send(new PutItemCommand({ TableName: this.table, Item: toItem(item) }));
  }

  async get(partition: string, index: number): Promise<StoredItem | undefined> {
    const get = { TableName: this.table, Key: stateKey(partition, index), ConsistentRead: true };
    const { Item } = await this.client.send(new GetItemCommand(get));
    return Item && fromItem(Item);
  }

  async newest(partition: string): Promise<StoredItem | undefined> {
    const { items } = await this.firstPage({
      KeyConditionExpression: 'pk = :partition',
      ExpressionAttributeValues: { ':partition': { S: partition } },
      ScanIndexForward: false,
      Limit: 1,
    });
    return items[0];
  }

  after(partition: string, index: number, limit: number): Promise<{ items: StoredItem[]; more: boolean }> {
    return this.firstPage({
      KeyConditionExpression: 'pk = :partition AND n > :index',
      ExpressionAttributeValues: { ':partition': { S: partition }, ':index': { N: `${index}` } },
      Limit: limit,
    });
  }

  private async firstPage(query: Partial<QueryCommandInput>): Promise<{ items: StoredItem[]; more: boolean }> {
    const { value } = await queryPages(this.client, { ...query, TableName: this.table, ConsistentRead: true }).next();
    return { items: value?.items.map(fromItem) ?? [], more: value?.more ?? false };
  }
}
