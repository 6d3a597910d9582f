import { toJson } from '../../lib/core/json.ts';
import { DAY, MINUTE } from '../../lib/core/time.ts';
import type { Row } from '../../lib/core/values.ts';
import type { Program } from '../../lib/flow/plan.ts';
import { shardId } from '../../lib/local/memory/kinesis.ts';
import { MemoryPorts } from '../../lib/local/memory/ports.ts';
import { Fire } from '../../lib/protocol/fire.ts';
import { Ingest } from '../../lib/protocol/ingest.ts';
import { DEFAULT_SETTINGS, type ProtocolSettings } from '../../lib/protocol/settings.ts';
import { readStatus } from '../../lib/protocol/status.ts';
import type { NodeDefinition, Nodes } from '../model/definition.ts';
import { programOfNodes } from '../model/program.ts';

export const T0 = Date.UTC(2026, 0, 1);

export const SOURCE: NodeDefinition = {
  type: 'source',
  time: { field: 'ts', outOfOrderness: '2s' },
  idle: { advance: false },
};

export function counting(changes: Partial<NodeDefinition> = {}): Nodes {
  const window = { type: 'tumbling', size: '10s' } as const;
  return {
    events: SOURCE,
    counts: { type: 'aggregate', from: 'events', window, aggregates: { n: { count: '*' } }, ...changes },
  };
}

/** A flow on fault-free ports, driven by hand. Times in its methods are seconds since `T0`. */
export class Deployment {
  readonly ports = new MemoryPorts(T0);
  readonly settings: ProtocolSettings;
  program!: Program;
  private functions!: { ingest: Ingest; fire: Fire };
  private readonly checkpoints = new Map<string, string>();

  constructor(nodes: Nodes, { shards = 1, retentionMs = 7 * DAY, settings = {} as Partial<ProtocolSettings> } = {}) {
    this.settings = { ...DEFAULT_SETTINGS, lingerMs: 0, ...settings };
    this.ports.streams.create('events', { shards, retentionMs });
    this.deploy(programOfNodes(nodes));
  }

  get stream() {
    return this.ports.streams.stream('events');
  }

  /** Starts the functions cold. A new version reads the stream from its start. */
  deploy(program = this.program): void {
    if (program.plan.version !== this.program?.plan.version) this.checkpoints.clear();
    this.program = program;
    this.functions = {
      ingest: new Ingest(program.plan, this.ports, this.settings),
      fire: new Fire(program, this.ports, this.settings),
    };
  }

  at(seconds: number): this {
    this.ports.now = T0 + seconds * 1000;
    return this;
  }

  /** One record, with an event for each time or row. */
  send(shard: number, ...events: (number | Row)[]): void {
    const rows = events.map((event) => (typeof event === 'number' ? { ts: event } : event));
    const lines = rows.map((row) => toJson({ ...row, ts: T0 + Number(row.ts) * 1000 }));
    this.stream.put(shardId(shard), lines.join('\n'));
  }

  /** Delivers one batch, as Lambda would. Undefined if the shard has nothing unread. */
  async deliver(shard: string, { limit = 10_000, timeoutMs = 15 * MINUTE } = {}) {
    const records = this.stream.read(shard, this.checkpoints.get(shard), limit);
    if (!records.length) return undefined;
    const report = await this.functions.ingest.run({ source: 'events', shard, records }, this.ports.runtime(timeoutMs));
    const done = report.resumeAt ? records.findIndex(({ sequence }) => sequence === report.resumeAt) : records.length;
    if (done) this.checkpoints.set(shard, records[done - 1].sequence);
    return report;
  }

  /** Reads these shards, or all, to their ends. */
  async ingest(...shards: number[]): Promise<void> {
    for (const shard of shards.length ? shards.map(shardId) : this.stream.shards().map(({ id }) => id)) {
      while (await this.deliver(shard));
    }
  }

  fire(timeoutMs?: number) {
    return this.functions.fire.run(this.ports.runtime(timeoutMs));
  }

  async process(): Promise<void> {
    await this.ingest();
    await this.fire();
  }

  /** Runs the schedule, without ingest. */
  async wait(minutes: number, every = 1): Promise<void> {
    for (let passed = 0; passed < minutes; passed += every) {
      this.ports.now += every * MINUTE;
      await this.fire();
    }
  }

  status() {
    return readStatus(this.ports.state, this.program.plan.version);
  }

  rows(output?: string): Row[] {
    return this.ports.results.rows(output).map(({ row }) => row as Row);
  }

  /** Each row as `start-end: n firedBy`. */
  counts(output = 'counts'): string[] {
    return this.ports.results.rows(output).map(({ window, row, firedBy, partial }) => {
      const [start, end] = [window?.start, window?.end].map((time) => (Number(time) - T0) / 1000);
      return `${start}-${end}: ${row?.n} ${firedBy}${partial ? ' partial' : ''}`;
    });
  }
}
