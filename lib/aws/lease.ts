import { type DynamoDBClient, UpdateItemCommand } from '@aws-sdk/client-dynamodb';
import type { Lease } from '../protocol/ports.ts';
import { conditionHeld } from './clients.ts';
import type { Item } from './items.ts';
import { stateKey } from './state-store.ts';
import { leasePartition } from './tables.ts';

const CLEAN = { ':clean': { BOOL: false } };

/** One small item in the state table for each version of the flow. */
export class DynamoLease implements Lease {
  constructor(
    private readonly client: DynamoDBClient,
    private readonly table: string,
    private readonly version: number,
  ) {}

  async acquire(holder: string, now: number, until: number): Promise<boolean> {
    for (;;) {
      // Finding oneself as the holder means that the SDK tried again after a lost reply.
      const taken = await this.update(
        'SET holder = :holder, heldUntil = :until, dirty = :clean',
        'attribute_not_exists(holder) OR heldUntil <= :now OR holder = :holder',
        { ':holder': { S: holder }, ':until': { N: `${until}` }, ':now': { N: `${now}` }, ...CLEAN },
      );
      if (taken) return true;
      // If the holder left between the two calls, nobody would see the mark.
      if (await this.update('SET dirty = :dirty', 'attribute_exists(holder)', { ':dirty': { BOOL: true } })) {
        return false;
      }
    }
  }

  renew(holder: string, until: number): Promise<boolean> {
    const values = { ':holder': { S: holder }, ':until': { N: `${until}` } };
    return this.update('SET heldUntil = :until', 'holder = :holder', values);
  }

  async release(holder: string): Promise<boolean> {
    const values = { ':holder': { S: holder }, ...CLEAN };
    if (await this.update('REMOVE holder', 'holder = :holder AND dirty = :clean', values)) return true;
    return !(await this.update('SET dirty = :clean', 'holder = :holder', values));
  }

  private update(change: string, condition: string, values: Item): Promise<boolean> {
    const command = new UpdateItemCommand({
      TableName: this.table,
      Key: stateKey(leasePartition(this.version), 0),
      UpdateExpression: change,
      ConditionExpression: condition,
      ExpressionAttributeValues: values,
    });
    return conditionHeld(this.client.send(command));
  }
}
