import { programOf } from '../../dist/lib/flow/program.js';
import { MemoryPorts } from '../../dist/lib/local/memory/ports.js';
import { Fire } from '../../dist/lib/protocol/fire.js';
import { Ingest } from '../../dist/lib/protocol/ingest.js';
import { DEFAULT_SETTINGS } from '../../dist/lib/protocol/settings.js';
import { START } from '../workloads/events.mjs';
import { totals, tumbling } from '../workloads/pieces.mjs';
import { elapsedMs } from './measure.mjs';

const LINES_PER_RECORD = 200;
const NEVER = '30d';

/** Sums of bids and prices, weighted by key and window. Checks millions of rows without holding any. */
class Checksum {
  sums = new Int32Array(2);

  add(windowNumber, auction, bids, total) {
    const weight = Math.imul(Math.imul(auction + 1, 0x9e3779b1) ^ windowNumber, 0x85ebca6b) | 1;
    this.sums[0] += Math.imul(weight, bids);
    this.sums[1] += Math.imul(weight, total);
  }
}

/** The real ingest and fire steps on in-memory ports, totalling bids by auction. Only they are timed. */
export class MemoryFlow {
  ports = new MemoryPorts(START);
  ingestMs = 0;
  rows = 0;
  idleRows = 0;
  #sent = new Checksum();
  #written = new Checksum();
  #sequence = 0;
  #events = 0;

  /** With `sessions`, `windowMs` is their gap, and the stream can go idle. */
  constructor({ shards, windowMs, sessions, dedupe, state }) {
    const events = {
      type: 'source',
      time: { field: 'ts', outOfOrderness: '0s' },
      idle: { after: sessions ? '30s' : NEVER },
    };
    const window = sessions ? { type: 'session', gap: `${windowMs}ms` } : tumbling(`${windowMs}ms`);
    const once = dedupe && { once: { type: 'dedupe', from: 'events', by: ['id'], within: '3s' } };
    const nodes = { events, ...once, totals: totals(window, 'auction', dedupe ? 'once' : 'events') };
    const program = programOf({ name: 'bench', nodes });
    this.windowMs = windowMs;
    this.shards = this.ports.streams.create('events', { shards }).openShards();
    this.ports.state = state ?? this.ports.state;
    this.ports.results = { write: async (rows) => this.#take(rows) };
    this.ingest = new Ingest(program.plan, this.ports);
    // These runs look for the limits themselves.
    this.fire = new Fire(program, this.ports, { ...DEFAULT_SETTINGS, liveKeys: Infinity });
  }

  /** Until fire has heard from a shard, it sends events whole. This gets past that. */
  async start() {
    for (const shard of this.shards) await this.send(shard, 1, () => 0);
    await this.step();
    return this;
  }

  /** One batch, dated now. */
  async send(shard, count, auctionOf, checksum = this.#sent) {
    const ts = this.ports.now;
    const records = [];
    for (let i = 0; i < count; ) {
      let lines = '';
      for (const end = Math.min(count, i + LINES_PER_RECORD); i < end; i++) {
        const [id, auction, price] = [this.#events++, auctionOf(i), (i * 7) % 1000];
        lines += `{"id":${id},"ts":${ts},"auction":${auction},"price":${price}}\n`;
        checksum.add(Math.floor(ts / this.windowMs), auction, 1, price);
      }
      records.push({ sequence: `${++this.#sequence}`, arrival: ts, data: Buffer.from(lines).toString('base64') });
    }
    this.ingestMs += await elapsedMs(() => this.ingest.run({ source: 'events', shard, records }, this.ports.runtime()));
  }

  /** Returns how long fire took. */
  step() {
    return elapsedMs(() => this.fire.run(this.ports.runtime()));
  }

  /** Closes every window and checks the rows. Returns how long fire took. */
  async finish() {
    this.ports.now += this.windowMs + 1000;
    for (const shard of this.shards) await this.send(shard, 1, () => 0, new Checksum());
    const ms = await this.step();
    if (`${this.#sent.sums}` !== `${this.#written.sums}`) throw new Error(`WRONG: ${this.rows} rows do not add up`);
    return ms;
  }

  #take(rows) {
    for (const { window, row, firedBy } of rows) {
      if (firedBy === 'idle') this.idleRows++;
      if (firedBy === 'idle' || !row) continue;
      this.#written.add(Math.floor(window.start / this.windowMs), row.auction, row.bids, row.total);
      this.rows++;
    }
    return [];
  }
}
