import { DAY, HOUR, MINUTE, SECOND } from '../../lib/core/time.ts';
import { Accounts } from './accounts.ts';
import { LONGEST_DELAY } from './invocation.ts';
import { Lambda } from './lambda.ts';
import { Producer, TICK } from './producer.ts';
import { Watch } from './watch.ts';
import { World } from './world.ts';

/** Longer than any delay, lease, idle time, window and lateness, one after another. */
const SETTLING_TIME = 2 * LONGEST_DELAY;

/** One seed's story: bursts of traffic under faults, with quiet or outages between them, and then calm. */
class Simulation {
  private readonly watch: Watch;
  private readonly lambda: Lambda;
  private readonly producer: Producer;

  constructor(private readonly world: World) {
    this.watch = new Watch(world);
    this.lambda = new Lambda(world, this.watch);
    this.producer = new Producer(world, this.lambda);
    world.moments.on('parked', (fire, shard) => {
      if (!fire.strikes('a record just after parking')) return;
      fire.delay = 2 * SECOND;
      this.producer.sendStraggler(shard);
    });
    world.moments.on('listed', (fire) => {
      if (!fire.strikes('a reshard just after listing')) return;
      fire.delay = 6 * SECOND;
      this.producer.reshard();
      for (let i = 0; i < 4; i++) world.scheduler.after(i * 6 * TICK, () => this.producer.sendRecord());
    });
  }

  async run(): Promise<void> {
    const { world, producer } = this;
    await this.burst();
    for (let more = world.random.pick([0, 1, 1, 2]); more > 0; more--) {
      await this.interlude();
      await this.burst();
    }
    world.faulty = false;
    world.log(() => 'faults and traffic stop');
    await this.settle(-Infinity);
    await this.settle(producer.sendToEveryShard());
    this.watch.checkStoredState();
  }

  private async pass(duration: number): Promise<void> {
    if (!this.world.violations.length) await this.world.scheduler.runFor(duration);
  }

  private async burst(): Promise<void> {
    const { random, scheduler } = this.world;
    const ticks = random.int(20, 70);
    const sometimes = (times: number, action: () => void) => {
      for (let i = 0; i < times; i++) scheduler.after(random.int(0, ticks) * TICK, action);
    };
    sometimes(random.int(3, 12), () => this.producer.sendRecord());
    sometimes(random.pick([0, 0, 1, 2]), () => this.producer.reshard());
    sometimes(random.chance(0.1) ? 1 : 0, () => this.world.redeploy());
    sometimes(random.int(1, 4), () => this.lambda.invokeFire());
    await this.pass(ticks * TICK);
  }

  private async interlude(): Promise<void> {
    const { world, lambda } = this;
    const kind = world.random.next();
    if (kind < 0.85) return this.schedule(world.random.int(1, 3), 5 * SECOND);
    if (kind < 0.9) {
      world.count('quiet past the time to live');
      return this.schedule(world.random.int(17, 24), 12 * HOUR);
    }
    world.count('days of outage');
    [lambda.fire.down, lambda.ingest.down] = world.random.pick([
      [true, false],
      [false, true],
      [true, true],
    ]);
    await this.burst();
    await this.schedule(2, DAY);
    lambda.endOutage();
  }

  /** Over hours, some of the schedule's many calls are sure to get through; one lucky call stands for them. */
  private async schedule(times: number, period: number): Promise<void> {
    const { world, lambda } = this;
    for (let i = 0; i < times; i++) {
      lambda.invokeFire();
      await this.pass(period / 2);
      if (period >= HOUR) lambda.invokeFire(true);
      await this.pass(period / 2);
      world.state.deleteWhere(({ expiresAt = Infinity }) => {
        const deleted = expiresAt <= world.now && world.random.chance(0.4);
        if (deleted) world.count('deletion by time to live');
        return deleted;
      });
    }
  }

  /** With no further event, every row must arrive, and the watermark must reach `watermark`. */
  private async settle(watermark: number): Promise<void> {
    const { world, watch, lambda } = this;
    let problems: string[] = [];
    for (let round = 0; round < 4 && !world.violations.length; round++) {
      // Only the status's totals may wait for the step that even an idle flow takes every ten minutes.
      await this.schedule(3, round < 3 ? SETTLING_TIME / 2 : 10 * MINUTE);
      if (world.violations.length) return;
      const accounts = new Accounts(world, this.producer.sent, await watch.status());
      problems = accounts.problems;
      if (!lambda.drained) problems.push('ingest has not read every record');
      if (watch.watermark < watermark) problems.push(`the watermark is ${watermark - watch.watermark} ms short`);
      if (problems.length && round >= 2) break;
      problems.push(...accounts.wrongTotals());
      if (!problems.length) return;
    }
    for (const problem of problems) world.violate(problem);
  }
}

/** The same seed always takes the same course. It has failed if the world holds violations. */
export async function simulate(seed: number, trace?: (line: string) => void): Promise<World> {
  const world = new World(seed, trace);
  await new Simulation(world).run().catch((error) => world.violate(error.stack));
  return world;
}

export function describeFailure(seed: number, { violations }: World): string {
  const replay = `npm run simulate -- --from ${seed} --seeds 1 --trace`;
  return [`Seed ${seed} failed. Replay it with: ${replay}`, ...violations.slice(0, 6)].join('\n  ');
}
