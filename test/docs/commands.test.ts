import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { Command, CommanderError } from 'commander';
import { expect, test } from 'vitest';
import { declareClientCommands } from '../../lib/cli/client-commands.ts';
import { declareFlowCommands } from '../../lib/cli/flow-commands.ts';
import { packagePath, packageRoot } from '../../lib/core/package-root.ts';
import manifest from '../../package.json' with { type: 'json' };
import { blocks, blocksIn, holdsLines } from './pages.ts';

const TOKEN = /#.*|\d?[<>]+ *\S+|[|&;\n]+|(?:"[^"]*"|'[^']*'|[^\s"'|&;])+/g;

/** The words of each command, without comments and redirections. */
function commandsOf(script: string) {
  const commands: string[][] = [[]];
  for (const token of script.replaceAll('\\\n', ' ').match(TOKEN) ?? []) {
    if (/^[|&;\n]/.test(token)) commands.push([]);
    else if (!/^(#|\d?[<>])/.test(token)) commands.at(-1)?.push(token.replace(/"([^"]*)"|'([^']*)'/g, '$1$2'));
  }
  return commands.map((words) => words.slice(words.findIndex((word) => !/^(npx$|[A-Z_\d]+=)/.test(word))));
}

function parseOnly(args: string[]) {
  const silent = { writeOut() {}, writeErr() {} };
  const program = new Command().version('0').enablePositionalOptions().exitOverride().configureOutput(silent);
  declareFlowCommands(program);
  declareClientCommands(program);
  for (const command of program.commands) command.action(() => {});
  try {
    program.parse(args, { from: 'user' });
  } catch (error) {
    if (!(error instanceof CommanderError && error.exitCode === 0)) throw error;
  }
}

function check([program, ...args]: string[]) {
  if (program === 'tidemark') parseOnly(args);
  if (program === 'npm' && args[0] === 'run') expect(Object.keys(manifest.scripts)).toContain(args[1]);
  for (const path of [program, ...args].flatMap(
    (word) => /(?:^|=)((?:examples|scripts|test|\.ci)\/.*)/.exec(word)?.[1] ?? [],
  )) {
    expect(existsSync(packagePath(path)), path).toBe(true);
  }
}

test.each([
  'tidemark rnu a b',
  'cat a | npx tidemark run a - --replya',
  'tidemark check',
  'npm run nothing',
  'tidemark check examples/none.yaml',
])('a wrong command would be noticed: %s', (script) => {
  expect(() => commandsOf(script).forEach(check)).toThrow();
});

test.each(blocksIn('sh'))('the commands at $where parse', ({ code }) => {
  expect(() => commandsOf(code).forEach(check)).not.toThrow();
});

test.skipIf(process.platform === 'win32').each(blocksIn('sh', 'run'))('the commands at $where run', (block) => {
  const prelude = 'tidemark() { "$NODE" "$BIN" "$@"; }\n';
  const run = spawnSync('sh', ['-ec', prelude + block.code.replaceAll('npx tidemark', 'tidemark')], {
    cwd: packageRoot(),
    env: { ...process.env, NODE: process.execPath, BIN: packagePath(manifest.bin.tidemark) },
    encoding: 'utf8',
    timeout: 100_000,
  });
  expect(run.status, run.stderr).toBe(0);
  const next = blocks[blocks.indexOf(block) + 1];
  if (next?.tag === 'output') expect(holdsLines(run.stdout + run.stderr, next.code), run.stdout).toBe(true);
});
