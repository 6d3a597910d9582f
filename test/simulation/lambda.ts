import { SECOND } from '../../lib/core/time.ts';
import type { MemoryRecord } from '../../lib/local/memory/kinesis.ts';
import { Fire } from '../../lib/protocol/fire.ts';
import { Ingest } from '../../lib/protocol/ingest.ts';
import type { FirePorts } from '../../lib/protocol/ports.ts';
import { FaultyServices } from './faulty-ports.ts';
import { InjectedError, Invocation, LONGEST_DELAY, type Sandbox } from './invocation.ts';
import type { Watch } from './watch.ts';
import type { World } from './world.ts';

interface Instance<Code> extends Sandbox {
  code: Code;
  invocation: Invocation;
}

/** The instances of one function. */
class Pool<Code> {
  down = false;
  private readonly warm: Instance<Code>[] = [];
  private calls = 0;

  constructor(
    private readonly world: World,
    private readonly name: string,
    private readonly load: (current: () => Invocation) => Code,
  ) {}

  /** Gives undefined for a call that failed or crashed. */
  invoke<T>(handler: (code: Code, invocation: Invocation) => Promise<T>, lucky = false): Promise<T | undefined> {
    const { world } = this;
    return new Promise((resolve) => {
      const instance = this.instance();
      const invocation = new Invocation(world, `${this.name}${this.calls++}`, instance, lucky);
      instance.onCrash = () => resolve(undefined);
      instance.invocation = invocation;
      let running = true;
      world.scheduler.after(invocation.remainingMs(), () => {
        if (!running || instance.crashed) return;
        world.count('timeout');
        invocation.crash();
      });
      const failed = (error: Error) => {
        if (!(error instanceof InjectedError)) world.violate(`${invocation.name} threw ${error.stack}`);
        return undefined;
      };
      handler(instance.code, invocation)
        .catch(failed)
        .then((report) => {
          running = false;
          world.log(() => `${invocation.name} ended ${JSON.stringify(report && { ...report, status: undefined })}`);
          this.warm.push(instance);
          resolve(report);
        });
    });
  }

  private instance(): Instance<Code> {
    const { world, warm } = this;
    const [reused] = warm.splice(world.random.chance(0.8) ? -1 : 0, 1);
    if (reused && !reused.crashed && !world.strikes('cold start')) return reused;
    const instance = { skew: world.random.int(-world.skewMs, world.skewMs), crashed: false } as Instance<Code>;
    instance.code = this.load(() => instance.invocation);
    return instance;
  }
}

interface Poller {
  source: string;
  shard: string;
  records: MemoryRecord[];
  /** How many records Lambda counts as done. */
  checkpoint: number;
  busy: boolean;
}

/** Lambda: it polls shards, retries batches and runs the fire function. */
export class Lambda {
  readonly ingest: Pool<Ingest>;
  readonly fire: Pool<Fire>;
  private readonly pollers = new Map<string, Poller>();

  constructor(
    private readonly world: World,
    private readonly watch: Watch,
  ) {
    const services = new FaultyServices(world, watch, () =>
      world.scheduler.after(world.random.int(1, 300), () => this.invokeFire()),
    );
    const ports = (current: () => Invocation): FirePorts => services.ports(current);
    this.ingest = new Pool(
      world,
      'ingest',
      (current) => new Ingest(world.program.plan, ports(current), world.settings),
    );
    this.fire = new Pool(world, 'fire', (current) => new Fire(world.program, ports(current), world.settings));
  }

  get drained(): boolean {
    return [...this.pollers.values()].every(({ checkpoint, records }) => checkpoint === records.length);
  }

  invokeFire(lucky = false): void {
    const { world } = this;
    if (this.fire.down) return;
    if (!lucky && world.strikes('duplicate invocation'))
      world.scheduler.after(world.random.int(0, 100), () => this.invokeFire());
    this.fire.invoke(async (fire, invocation) => {
      const report = await fire.run(invocation);
      if (report.outcome !== 'done') world.count(`fire ${report.outcome}`);
      return report;
    }, lucky);
  }

  arrived(source: string, shard: string, record: MemoryRecord): void {
    const poller = this.pollers.get(source + shard) ?? { source, shard, records: [], checkpoint: 0, busy: false };
    this.pollers.set(source + shard, poller);
    poller.records.push(record);
    this.watch.unread.set(record, { source, shard, since: this.world.now });
    this.poll(poller);
  }

  endOutage(): void {
    this.fire.down = this.ingest.down = false;
    for (const poller of this.pollers.values()) this.poll(poller);
  }

  private poll(poller: Poller): void {
    const { world } = this;
    if (poller.busy || this.ingest.down || poller.checkpoint === poller.records.length) return;
    poller.busy = true;
    world.scheduler.after(world.random.int(1, world.strikes('shard held up') ? LONGEST_DELAY : SECOND), () => {
      const from = poller.checkpoint;
      if (world.strikes('duplicate invocation')) {
        const earlier = world.random.int(Math.max(0, from - 3), from);
        world.scheduler.after(
          world.random.int(0, world.random.pick([20, LONGEST_DELAY])),
          () => void this.deliver(poller, earlier),
        );
      }
      this.deliver(poller, from).then((checkpoint) => {
        if (!world.strikes('redelivered batch')) poller.checkpoint = checkpoint;
        poller.busy = false;
        this.poll(poller);
      });
    });
  }

  /** Hands over a batch of any length, and gives the position from which to go on. */
  private async deliver({ source, shard, records: all }: Poller, from: number): Promise<number> {
    const { world } = this;
    const records = all.slice(from, world.random.chance(0.6) ? all.length : world.random.int(from + 1, all.length));
    for (const record of records) this.watch.unread.delete(record);
    world.log(() => `deliver ${source} ${shard} records ${from} to ${from + records.length - 1}`);
    const report = await this.ingest.invoke((ingest, invocation) => ingest.run({ source, shard, records }, invocation));
    if (!report) return from;
    if (report.resumeAt === undefined) return from + records.length;
    world.count('ingest resumed');
    return all.findIndex(({ sequence }) => sequence === report.resumeAt);
  }
}
