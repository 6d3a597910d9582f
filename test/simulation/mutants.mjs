import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { runBundled } from './bundle.mjs';

const MOST_SEEDS = 5000;

/** Each takes one safeguard out of the protocol, by replacing text that must occur exactly once in its file. */
const MUTANTS = [
  {
    name: 'the sequence-number skip',
    file: 'ingest.ts',
    from: 'next = firstUnread(records, previous.sequence);',
    to: '',
  },
  {
    name: 'the conditional append',
    file: 'log.ts',
    from: 'return state.putIfAbsent(',
    to: 'return ((item) => state.put(item).then(() => true))(',
  },
  {
    name: 'the Kinesis check before parking',
    file: 'quiet-shards.ts',
    from: "probe === 'empty' && isQuiet",
    to: 'isQuiet',
  },
  {
    name: 'the floor',
    file: 'ingest.ts',
    from: 'combiner.combine(input, floor,',
    to: 'combiner.combine(input, -Infinity,',
  },
  {
    name: 'journal before rows',
    file: 'fire.ts',
    from: 'const isJournalled =',
    to: `const ahead = new Machine(this.program, machine.step && machine.snapshot());
      if (next) await store(this.ports, [...ahead.apply(next, entries)], next.step.at, { ...shift.tally });
      const isJournalled =`,
  },
  {
    name: 'the conditional row write',
    file: 'publisher.ts',
    from: 'step: index, replaceable',
    to: 'step: index, replaceable: false',
  },
];

function patching({ name, file, from, to }) {
  const path = fileURLToPath(new URL(`../../lib/protocol/${file}`, import.meta.url));
  const pieces = readFileSync(path, 'utf8').split(from);
  if (pieces.length !== 2) throw new Error(`The patch that removes ${name} no longer applies to ${file}`);
  const load = (file) => (file.path === path ? { contents: pieces.join(to), loader: 'ts' } : undefined);
  return { name, setup: (build) => build.onLoad({ filter: /\.ts$/ }, load) };
}

/** How many seeds ran, and what the first to fail found. */
async function firstFailure(seeds, plugins) {
  const { stdout, stderr } = await runBundled(['--seeds', `${seeds}`], { plugins, stdio: 'pipe' });
  const ran = /of (\d+) seeds passed/.exec(stdout)?.[1];
  if (!ran) throw new Error(`The simulation broke down:\n${stderr}`);
  return { ran: Number(ran), finding: /^Seed .*\n\s*(.*)/m.exec(stdout)?.[1] };
}

let longest = 1;
for (const plugin of MUTANTS.map(patching)) {
  const { ran, finding } = await firstFailure(MOST_SEEDS, [plugin]);
  console.log(`Without ${plugin.name}: ${finding ? 'caught' : 'NOT CAUGHT'} in ${ran} seeds`);
  if (finding) console.log(`  ${finding.slice(0, 150)}`);
  else process.exitCode = 1;
  longest = Math.max(longest, ran);
}

const { finding } = await firstFailure(longest, []);
console.log(
  finding
    ? `These results mean nothing, as the whole source fails too: ${finding}`
    : 'The whole source passes those seeds',
);
if (finding) process.exitCode = 1;
