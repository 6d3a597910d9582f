import { deflateRawSync, inflateRawSync } from 'node:zlib';
import pMap from 'p-map';
import { FlowStoppedError } from '../core/errors.ts';
import { decode, encode } from '../core/stored.ts';
import type { Runtime, StateStore, StoredItem } from './ports.ts';
import type { ProtocolSettings } from './settings.ts';

export const FORMAT_VERSION = 1;
/** Less than this fits one write unit as it is. */
const COMPRESS_FROM = 600;
const CHUNKS_AT_ONCE = 8;
const NO_PAYLOAD = new Uint8Array(0);

/** One version of one flow in the state table. */
export interface Shelf {
  state: StateStore;
  version: number;
  /** Undefined for a reader that accepts any flow's items. */
  fingerprint: string | undefined;
  settings: ProtocolSettings;
}

export interface Logged<Header> {
  index: number;
  writtenAt: number;
  header: Header;
  /** The payload's length, before compression. */
  size: number;
  payload(): Promise<Uint8Array>;
}

type Content = Uint8Array | [chunkName: string, chunkCount: number];
type Envelope<Header> = [fingerprint: string, writtenAt: number, header: Header, size: number, content: Content];

export function seal(data: object): Uint8Array {
  return Buffer.concat([Buffer.of(FORMAT_VERSION), encode(data)]);
}

export function unseal<Shape>({ partition, index, body }: StoredItem): Shape {
  if (body[0] === FORMAT_VERSION) return decode<Shape>(body.subarray(1));
  throw new FlowStoppedError(
    'unknown-format',
    `Item ${index} of "${partition}" is stored in format ${body[0]}, and this release reads format ${FORMAT_VERSION}. ` +
      'Deploy the release of Tidemark that wrote it, or a later one.',
  );
}

export function expired(what: string): FlowStoppedError {
  return new FlowStoppedError(
    'state-expired',
    `${what} is gone from the state table, or so old that it may be. Raise the flow's version to start again from ` +
      'what the stream still holds.',
  );
}

/** Numbered items written with put-if-absent, so that an append is a compare-and-swap. Serves every kind of log. */
export class Log<Header> {
  private readonly partition: string;

  constructor(
    private readonly shelf: Shelf,
    name: string,
  ) {
    this.partition = `${shelf.version}#${name}`;
  }

  /** False if the index is taken, perhaps by this very write. */
  async append(index: number, header: Header, payload: Uint8Array | undefined, runtime: Runtime): Promise<boolean> {
    const { state, fingerprint = '', settings } = this.shelf;
    const plain = payload ?? NO_PAYLOAD;
    const packed = plain.length < COMPRESS_FROM ? plain : deflateRawSync(plain, { level: 1 });
    const writtenAt = runtime.now();
    const expiresAt = writtenAt + settings.stateTtlMs;
    let content: Content = packed;
    if (packed.length > settings.chunkBytes) {
      content = [runtime.uniqueId(), Math.ceil(packed.length / settings.chunkBytes)];
      const put = (partition: string, at: number): Promise<void> => {
        const body = packed.subarray(at * settings.chunkBytes, (at + 1) * settings.chunkBytes);
        return state.put({ partition, index: 0, body, expiresAt });
      };
      await pMap(this.chunkPartitions(content), put, { concurrency: CHUNKS_AT_ONCE });
    }
    const envelope: Envelope<Header> = [fingerprint, writtenAt, header, plain.length, content];
    return state.putIfAbsent({ partition: this.partition, index, body: seal(envelope), expiresAt });
  }

  async newest(): Promise<Logged<Header> | undefined> {
    const item = await this.shelf.state.newest(this.partition);
    return item && this.open(item);
  }

  /** Up to `limit` consecutive items from `index + 1`. None means that the log ends at `index`. */
  async after(index: number, limit: number): Promise<{ items: Logged<Header>[]; more: boolean }> {
    const { state } = this.shelf;
    let page = await state.after(this.partition, index, limit);
    while (page.more && !page.items.length) page = await state.after(this.partition, index, limit);
    const run = page.items.filter((item, at) => item.index === index + 1 + at);
    if (page.items.length && !run.length) {
      // A query is no snapshot, so a gap counts only when a second read confirms it.
      const next = await state.get(this.partition, index + 1);
      if (!next) throw expired(`Item ${index + 1} of "${this.partition}"`);
      run.push(next);
    }
    return { items: run.map((item) => this.open(item)), more: page.more || run.length < page.items.length };
  }

  /** The items above `index` up to `last`, all of which are known to have been written. */
  async *range(index: number, last: number): AsyncIterable<Logged<Header>> {
    for (let at = index; at < last; ) {
      const { items } = await this.after(at, last - at);
      if (!items.length) throw expired(`Item ${at + 1} of "${this.partition}"`);
      yield* items;
      at += items.length;
    }
  }

  private open(item: StoredItem): Logged<Header> {
    const [fingerprint, writtenAt, header, size, content] = unseal<Envelope<Header>>(item);
    if (this.shelf.fingerprint !== undefined && fingerprint !== this.shelf.fingerprint) {
      throw new FlowStoppedError(
        'flow-changed',
        `The state of version ${this.shelf.version} belongs to a different flow. Deploy that flow again, or raise \`version\`.`,
      );
    }
    return { index: item.index, writtenAt, header, size, payload: () => this.read(content, size) };
  }

  private async read(content: Content, size: number): Promise<Uint8Array> {
    const get = async (partition: string): Promise<Uint8Array> => {
      const chunk = await this.shelf.state.get(partition, 0);
      if (!chunk) throw expired(`A chunk of "${this.partition}"`);
      return chunk.body;
    };
    const packed = Array.isArray(content)
      ? Buffer.concat(await pMap(this.chunkPartitions(content), get, { concurrency: CHUNKS_AT_ONCE }))
      : content;
    return size < COMPRESS_FROM ? packed : inflateRawSync(packed);
  }

  /** Each chunk has a partition of its own, which spreads a large write. */
  private chunkPartitions([name, count]: [string, number]): string[] {
    return Array.from({ length: count }, (_, at) => `${this.shelf.version}#chunk#${name}#${at}`);
  }
}
