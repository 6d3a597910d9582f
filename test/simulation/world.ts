import { EventEmitter } from 'node:events';
import { DAY, SECOND } from '../../lib/core/time.ts';
import type { Program } from '../../lib/flow/plan.ts';
import { MemoryKinesis } from '../../lib/local/memory/kinesis.ts';
import { MemoryLease } from '../../lib/local/memory/lease.ts';
import { MemoryKeptEvents, MemoryResults } from '../../lib/local/memory/results.ts';
import { MemoryState } from '../../lib/local/memory/state.ts';
import { DEFAULT_SETTINGS, type ProtocolSettings } from '../../lib/protocol/settings.ts';
import type { ShardName } from '../../lib/protocol/shard-log.ts';
import { millis, type NodeDefinition, type Nodes } from '../model/definition.ts';
import { programOfNodes } from '../model/program.ts';
import { Random } from '../model/random.ts';
import { randomFlow } from './flows.ts';
import type { Invocation } from './invocation.ts';
import { Scheduler } from './scheduler.ts';

const START = Date.UTC(2026, 0, 1);

/** Each fault, with its chance wherever it can strike. A seed turns on some of them. */
const FAULTS = {
  'crash before a call': 0.01,
  'crash after a call': 0.015,
  throttling: 0.02,
  'lost reply': 0.02,
  'lost reply, then a retry': 0.04,
  'write that lands late': 0.03,
  'stall past the lease': 0.015,
  'unprocessed batch items': 0.15,
  'short page': 0.3,
  'empty page': 0.15,
  'page with a hole': 0.5,
  'unanswered probe': 0.2,
  'a record just after parking': 0.25,
  'a reshard just after listing': 0.02,
  'lost nudge': 0.4,
  'duplicate invocation': 0.15,
  'redelivered batch': 0.2,
  'shard held up': 0.1,
  'cold start': 0.15,
  'short of time': 0.3,
};

export type Fault = keyof typeof FAULTS;

const programs = new Map<string, Program>();

function programFor(nodes: Nodes): Program {
  const key = JSON.stringify(nodes);
  if (!programs.has(key)) programs.set(key, programOfNodes(nodes));
  return programs.get(key) as Program;
}

function randomSettings(random: Random): ProtocolSettings {
  const tinyOr = (tiny: number, name: keyof ProtocolSettings) => (random.chance(0.4) ? tiny : DEFAULT_SETTINGS[name]);
  return {
    ...DEFAULT_SETTINGS,
    stateTtlMs: 8 * DAY,
    heartbeatMs: DAY / 2,
    leaseMs: random.pick([1, 5]) * SECOND,
    lingerMs: random.pick([0, 0, SECOND]),
    reserveMs: SECOND,
    snapshotMinBytes: random.pick([1, DEFAULT_SETTINGS.snapshotMinBytes, Infinity]),
    entryBytes: tinyOr(150, 'entryBytes'),
    stepBytes: tinyOr(200, 'stepBytes'),
    chunkBytes: tinyOr(random.pick([150, 500]), 'chunkBytes'),
    writesAtOnce: tinyOr(2, 'writesAtOnce'),
    crowdedKeys: tinyOr(2, 'crowdedKeys'),
  };
}

/** The services, the clock and the luck of one seed. */
export class World {
  readonly random: Random;
  readonly scheduler = new Scheduler(START);
  readonly state = new MemoryState();
  readonly lease = new MemoryLease();
  readonly kinesis = new MemoryKinesis(() => this.now);
  readonly results = new MemoryResults();
  readonly kept = new MemoryKeptEvents();
  readonly nodes: Nodes;
  /** What a function that starts now runs. */
  program: Program;
  readonly settings: ProtocolSettings;
  readonly sources: string[];
  /** The most by which a function's clock is wrong, either way. */
  readonly skewMs: number;
  /** How often each fault struck and each rare path was taken. */
  readonly tally = new Map<string, number>();
  readonly violations: string[] = [];
  /** Lets traffic strike at the moments when a race is most likely. */
  readonly moments = new EventEmitter<{ parked: [Invocation, ShardName]; listed: [Invocation] }>();
  faulty = true;
  private readonly chances = new Map<string, number>();

  constructor(
    seed: number,
    readonly trace?: (line: string) => void,
  ) {
    const random = new Random(seed);
    this.random = random;
    this.nodes = randomFlow(random);
    this.program = programFor(this.nodes);
    this.settings = randomSettings(random);
    this.skewMs = random.pick([0, 0, 50, 400]);
    this.sources = Object.keys(this.nodes).filter((name) => this.nodes[name].type === 'source');
    for (const source of this.sources) this.kinesis.create(source, { shards: random.int(1, 4 - this.sources.length) });
    const share = random.pick([0.2, 0.5, 1]);
    for (const [fault, chance] of Object.entries(FAULTS)) {
      if (random.chance(share)) this.chances.set(fault, chance * random.pick([0.3, 1, 2]));
    }
    trace?.(JSON.stringify({ nodes: this.nodes, settings: this.settings, skewMs: this.skewMs }));
  }

  get now(): number {
    return this.scheduler.now;
  }

  /** Every source has the same settings. */
  get source(): NodeDefinition {
    return this.nodes.events;
  }

  get outOfOrderness(): number {
    return typeof this.source.time === 'object' ? millis(this.source.time.outOfOrderness) : 0;
  }

  /** Changes a setting that deploys in place. Warm functions go on with the old one. */
  redeploy(): void {
    const source = { ...this.source, idle: { ...this.source.idle, after: `${this.random.int(2, 4)}s` } };
    this.program = programFor({ ...this.nodes, ...Object.fromEntries(this.sources.map((name) => [name, source])) });
    this.count('deployment in place');
  }

  strikes(fault: Fault): boolean {
    const struck = this.faulty && this.random.chance(this.chances.get(fault) ?? 0);
    if (struck) this.count(fault);
    return struck;
  }

  count(what: string): void {
    this.tally.set(what, (this.tally.get(what) ?? 0) + 1);
    this.log(() => `(${what})`);
  }

  log(line: () => string): void {
    this.trace?.(`${this.now - START} ${line()}`.replace(/\b17\d{11}\b/g, (time) => `@${Number(time) - START}`));
  }

  violate(message: string): void {
    this.violations.push(message);
    this.log(() => `VIOLATION ${message}`);
  }
}

export const FAULT_NAMES = Object.keys(FAULTS);
