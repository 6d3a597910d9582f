import { cpus } from 'node:os';
import { parseArgs } from 'node:util';
import { goOffline } from '../scripts/offline.mjs';
import { added, base } from './suites/beside-flink.mjs';

const FULL_SIZE = 5_000_000;

const lazy = (file, name) =>
  async function* (options) {
    yield* (await import(`./suites/${file}.mjs`))[name](options);
  };

const GROUPS = {
  base,
  added,
  system: {
    ingest: lazy('ingest', 'ingest'),
    'cold-start': lazy('cold-start', 'coldStart'),
    'start-up': lazy('start-up', 'startUp'),
    client: lazy('client', 'client'),
    latency: lazy('latency', 'latency'),
    bill: lazy('bill', 'bill'),
    'fire-step': lazy('fire-step', 'fireStep'),
    memory: lazy('memory', 'memory'),
    scale: lazy('scale', 'scale'),
  },
};
const BENCHMARKS = Object.assign({}, ...Object.values(GROUPS));

const USAGE = `Usage: npm run bench -- [NAME or GROUP...] [options]

${Object.entries(GROUPS)
  .map(([group, members]) => `  ${group}: ${Object.keys(members).join(' ')}`)
  .join('\n')}

  --events N   events in a workload (${FULL_SIZE}); the system benchmarks shrink in proportion
  --own-only   reuse the rows and time that Flink gave in an earlier run of the same size
  --duckdb     also time DuckDB on the base workloads

base and added need Java 17 and micromamba, which installs Flink.`;

const flag = { type: 'boolean' };
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { events: { type: 'string', default: `${FULL_SIZE}` }, 'own-only': flag, duckdb: flag, help: flag },
});
const events = Number(values.events);
const names = (positionals.length ? positionals : Object.keys(GROUPS)).flatMap((name) =>
  Object.hasOwn(GROUPS, name) ? Object.keys(GROUPS[name]) : name,
);
const isUsable = Number.isSafeInteger(events) && events > 0 && names.every((name) => Object.hasOwn(BENCHMARKS, name));
if (values.help || !isUsable) {
  console.error(USAGE);
  process.exit(values.help ? 0 : 2);
}

goOffline();
const options = {
  events,
  ownOnly: values['own-only'],
  duckdb: values.duckdb,
  scaled: (size) => Math.ceil((size * events) / FULL_SIZE),
};
console.log(`${cpus()[0].model}, ${cpus().length} cores, Node ${process.version}, --events ${events}`);
for (const name of names) {
  try {
    for await (const line of BENCHMARKS[name](options)) console.log(`${name}: ${line}`);
  } catch (error) {
    console.error(`${name}:`, error);
    process.exitCode = 1;
  }
}
