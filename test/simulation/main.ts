import { parseArgs } from 'node:util';
import { describeFailure, simulate } from './simulate.ts';

const { values } = parseArgs({
  options: {
    seeds: { type: 'string', default: '1000' },
    from: { type: 'string', default: '0' },
    trace: { type: 'boolean' },
    'keep-going': { type: 'boolean' },
  },
});
const [from, seeds] = [Number(values.from), Number(values.seeds)];
if (!Number.isSafeInteger(from) || !Number.isSafeInteger(seeds) || seeds < 1) {
  console.error('--from takes a whole number, and --seeds one above zero');
  process.exit(2);
}

const totals = new Map<string, number>();
let [ran, failed] = [0, 0];
while (ran < seeds && (!failed || values['keep-going'])) {
  const seed = from + ran++;
  const world = await simulate(seed, values.trace ? console.log : undefined);
  for (const [what, times] of world.tally) totals.set(what, (totals.get(what) ?? 0) + times);
  if (world.violations.length) {
    failed++;
    console.log(describeFailure(seed, world));
  }
  if (ran % 5000 === 0) console.error(`${ran} of ${seeds} seeds`);
}
if (!failed)
  for (const what of [...totals.keys()].sort()) console.log(`${`${totals.get(what)}`.padStart(10)}  ${what}`);
console.log(`${ran - failed} of ${ran} seeds passed, from seed ${from}`);
process.exitCode = failed ? 1 : 0;
