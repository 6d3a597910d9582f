import { MAX_BODY_BYTES, type StateStore, type StoredItem } from '../../protocol/ports.ts';

/** The position of the first item at or above `index`. */
function firstFrom(items: StoredItem[], index: number): number {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (items[middle].index < index) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Callers may reuse their buffers, as they may with a real table. */
function copyOf(item: StoredItem): StoredItem {
  return { ...item, body: Buffer.from(item.body) };
}

/** The state table. As in DynamoDB, an expired item stays readable until something deletes it. */
export class MemoryState implements StateStore {
  private readonly partitions = new Map<string, StoredItem[]>();

  constructor(items: Iterable<StoredItem> = []) {
    for (const item of items) this.store(item, true);
  }

  async putIfAbsent(item: StoredItem): Promise<boolean> {
    return this.store(item, false);
  }

  async put(item: StoredItem): Promise<void> {
    this.store(item, true);
  }

  async get(partition: string, index: number): Promise<StoredItem | undefined> {
    const items = this.partitions.get(partition) ?? [];
    const item = items[firstFrom(items, index)];
    return item?.index === index ? copyOf(item) : undefined;
  }

  async newest(partition: string): Promise<StoredItem | undefined> {
    const item = this.partitions.get(partition)?.at(-1);
    return item && copyOf(item);
  }

  async after(partition: string, index: number, limit: number): Promise<{ items: StoredItem[]; more: boolean }> {
    const items = this.partitions.get(partition) ?? [];
    const from = firstFrom(items, index + 1);
    return { items: items.slice(from, from + limit).map(copyOf), more: from + limit < items.length };
  }

  items(): StoredItem[] {
    return [...this.partitions.values()].flat();
  }

  deleteWhere(doomed: (item: StoredItem) => boolean): void {
    for (const [partition, items] of this.partitions) {
      const left = items.filter((item) => !doomed(item));
      if (left.length) this.partitions.set(partition, left);
      else this.partitions.delete(partition);
    }
  }

  /** Does what the table's time to live would have done by `now`. */
  expire(now: number): void {
    this.deleteWhere(({ expiresAt = Infinity }) => expiresAt <= now);
  }

  private store(item: StoredItem, overwrite: boolean): boolean {
    if (item.body.length > MAX_BODY_BYTES) throw new RangeError(`An item cannot hold ${item.body.length} bytes`);
    const items = this.partitions.get(item.partition) ?? [];
    const at = firstFrom(items, item.index);
    const taken = items[at]?.index === item.index;
    if (taken && !overwrite) return false;
    items.splice(at, taken ? 1 : 0, copyOf(item));
    this.partitions.set(item.partition, items);
    return true;
  }
}
