import {
  BatchWriteItemCommand,
  ConditionalCheckFailedException,
  GetItemCommand,
  PutItemCommand,
  QueryCommand,
  type QueryCommandInput,
  UpdateItemCommand,
} from '@aws-sdk/client-dynamodb';
import { itemBytes } from '../../aws/attributes.ts';
import type { Item } from '../../aws/items.ts';
import { TIME_INDEX, TTL_ATTRIBUTE } from '../../aws/tables.ts';
import { SECOND } from '../../core/time.ts';
import { holds, type Placeholders, updated } from './item-expressions.ts';
import { noWrites, type Usage, type Writes } from './usage.ts';

export const TABLES = { stateTable: 'state', resultsTable: 'results', keptTable: 'kept' };

const WRITE_UNIT_BYTES = 1024;
const READ_UNIT_BYTES = 4096;
const PAGE_BYTES = 1024 * 1024;
const STORAGE_OVERHEAD_BYTES = 100;

const units = (bytes: number, unit: number): number => Math.max(1, Math.ceil(bytes / unit));
const sizeOf = (item: Item | undefined): number => (item ? itemBytes(item) : 0);
const storedSize = (item: Item | undefined): number => (item ? itemBytes(item) + STORAGE_OVERHEAD_BYTES : 0);
const indexed = (item: Item | undefined): Item | undefined => (item?.[TIME_INDEX.partitionKey.name] ? item : undefined);
const sortKeyOf = (item: Item): string => (item.n?.N ?? item.sk.S) as string;

type Conditional = Placeholders & { TableName?: string; ConditionExpression?: string };

/** The flow's three tables in memory, answering the SDK's commands and counting what DynamoDB would bill. */
export class MeteredTables {
  private readonly partitions = new Map<string, Map<string, Item>>();

  constructor(private readonly meter: { usage: Usage; now(): number }) {}

  answer(command: object): object {
    if (command instanceof QueryCommand) return this.query(command.input);
    if (command instanceof GetItemCommand) {
      const Item = this.find(command.input.TableName, command.input.Key as Item);
      this.meter.usage.readUnits += units(sizeOf(Item), READ_UNIT_BYTES);
      return { Item };
    }
    if (command instanceof PutItemCommand) this.write(command.input, command.input.Item as Item);
    else if (command instanceof UpdateItemCommand) {
      const { input } = command;
      const before = this.find(input.TableName, input.Key as Item) ?? (input.Key as Item);
      this.write(input, updated(input.UpdateExpression as string, before, input));
    } else if (command instanceof BatchWriteItemCommand) {
      for (const [TableName, requests] of Object.entries(command.input.RequestItems ?? {})) {
        for (const { PutRequest } of requests) this.write({ TableName }, PutRequest?.Item as Item);
      }
    } else throw new RangeError(`Cannot simulate ${command.constructor.name}`);
    return {};
  }

  private find(table: string | undefined, key: Item): Item | undefined {
    return this.partitions.get(`${table} ${key.pk.S}`)?.get(sortKeyOf(key));
  }

  private query(input: QueryCommandInput): object {
    const partition = this.partitions.get(`${input.TableName} ${input.ExpressionAttributeValues?.[':partition'].S}`);
    const direction = input.ScanIndexForward === false ? -1 : 1;
    const place = (item: Item): number => direction * Number(item.n.N);
    const start = input.ExclusiveStartKey ? place(input.ExclusiveStartKey) : -Infinity;
    const matches = [...(partition?.values() ?? [])].sort((a, b) => place(a) - place(b));
    const Items: Item[] = [];
    let bytes = 0;
    const isFull = (): boolean => Items.length === input.Limit || bytes >= PAGE_BYTES;
    const first = firstWhere(
      matches,
      (item) => place(item) > start && holds(input.KeyConditionExpression, item, input),
    );
    for (let i = first; i < matches.length && !isFull(); i++) {
      Items.push(matches[i]);
      bytes += itemBytes(matches[i]);
    }
    this.meter.usage.readUnits += units(bytes, READ_UNIT_BYTES);
    return { Items, LastEvaluatedKey: isFull() ? Items.at(-1) : undefined };
  }

  /** A write is billed by the larger of the old and the new item, and so is one whose condition fails. */
  private write(input: Conditional, item: Item): void {
    const before = this.find(input.TableName, item);
    const writes = this.writesFor(item);
    const cost = (a?: Item, b?: Item): number => (a || b ? units(Math.max(sizeOf(a), sizeOf(b)), WRITE_UNIT_BYTES) : 0);
    writes.units += cost(before, item);
    if (!holds(input.ConditionExpression, before ?? {}, input)) {
      throw new ConditionalCheckFailedException({ message: 'The conditional request failed', $metadata: {} });
    }
    writes.units += cost(indexed(before), indexed(item));
    writes.indexBytes += storedSize(indexed(item)) - storedSize(indexed(before));
    const growth = storedSize(item) - storedSize(before);
    const expiry = input.TableName === TABLES.stateTable ? item[TTL_ATTRIBUTE] : undefined;
    if (expiry) this.meter.usage.expiringByteMs += growth * (Number(expiry.N) * SECOND - this.meter.now());
    else writes.tableBytes += growth;

    const name = `${input.TableName} ${item.pk.S}`;
    // The sender may reuse its buffer.
    const stored = item.body?.B ? { ...item, body: { B: Buffer.from(item.body.B) } } : item;
    this.partitions.set(name, (this.partitions.get(name) ?? new Map()).set(sortKeyOf(item), stored));
  }

  private writesFor({ firedBy, output }: Item): Writes {
    const { writes, closings } = this.meter.usage;
    if (firedBy?.S !== 'watermark' || output.S === undefined) return writes;
    if (!closings.has(output.S)) closings.set(output.S, noWrites());
    return closings.get(output.S) as Writes;
  }
}

/** A key condition holds from some item on. Searching keeps the meter's own time out of the functions' durations. */
function firstWhere(items: Item[], isInside: (item: Item) => boolean): number {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (isInside(items[middle])) high = middle;
    else low = middle + 1;
  }
  return low;
}
