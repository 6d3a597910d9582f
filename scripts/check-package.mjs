// Installs Tidemark in a blank project and uses it there: from the tarball, or with --git from the last commit.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { parseArgs } from 'node:util';
import { root } from './build/files.mjs';
import { goOffline } from './offline.mjs';

const { values: flags } = parseArgs({ options: { git: { type: 'boolean' } } });
const project = mkdtempSync(join(tmpdir(), 'tidemark-blank-'));
process.on('exit', () => rmSync(project, { recursive: true }));
goOffline();

const installed = join(project, 'node_modules', 'tidemark');
const bin = join(project, 'node_modules', '.bin', 'tidemark');
const [FLOW, EVENTS] = ['examples/typed/flow.ts', 'examples/shop/events.jsonl'];

function run(program, args, cwd = project) {
  return execFileSync(program, args, { cwd, encoding: 'utf8', stdio: ['ignore', 'pipe', 'inherit'], timeout: 300_000 });
}
const node = (...args) => run(process.execPath, args);
const read = (path) => readFileSync(join(project, path), 'utf8');

function rowsOf(text) {
  const rows = text
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));
  return rows.map(({ windowStart, topN, product, total }) => `${windowStart} ${topN} ${product} ${total}`).sort();
}
const expectedRows = () => rowsOf(read('examples/shop/expected.bestSellers.jsonl'));

function install() {
  const pack = () => JSON.parse(run('npm', ['pack', '--json', '--pack-destination', project], root))[0].filename;
  const source = flags.git ? `git+${pathToFileURL(root).href}` : `./${pack()}`;
  writeFileSync(join(project, 'package.json'), JSON.stringify({ name: 'blank', private: true }));
  const { devDependencies } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
  const tools = ['typescript', '@types/node'].map((name) => `${name}@${devDependencies[name]}`);
  run('npm', ['install', '--no-audit', '--no-fund', '--prefer-offline', '--loglevel=error', source, ...tools]);
  cpSync(join(root, 'scripts', 'blank-project'), project, { recursive: true });
  cpSync(join(installed, 'examples'), join(project, 'examples'), { recursive: true });
}

function shipsItsFiles() {
  for (const path of ['LICENSE', 'CHANGELOG.md', 'dist/console/index.html'])
    assert(existsSync(join(installed, path)), path);
  assert.equal(node('-p', "'nodes' in require('tidemark/flow.schema.json').properties").trim(), 'true');
}

function runsAFile() {
  assert.deepEqual(rowsOf(run(bin, ['run', FLOW, EVENTS])), expectedRows());
}

async function runsDev() {
  const dev = spawn(bin, ['dev', FLOW, '--shards', '2', '--json'], {
    cwd: project,
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const ended = once(dev, 'exit');
  try {
    const [ready] = await once(createInterface(dev.stdout), 'line', { signal: AbortSignal.timeout(60_000) });
    const target = ['--dev', JSON.parse(ready).dynamodb];
    run(bin, ['send', EVENTS, '--key', 'order', ...target]);
    // The last window is still open.
    const closed = expectedRows().slice(0, -3);
    const query = () => rowsOf(run(bin, ['query', ...target])).slice(0, closed.length);
    for (let tries = 0; tries < 60 && query().length < closed.length; tries++) await sleep(500);
    assert.deepEqual(query(), closed);
  } finally {
    dev.kill();
    await ended;
  }
}

function typeChecks() {
  const tsc = [
    'node_modules/typescript/bin/tsc',
    '--strict',
    '--skipLibCheck',
    '--types',
    'node',
    '--module',
    'nodenext',
  ];
  const args = [...tsc, '--rootDir', '.', '--outDir', 'out', 'app.cts', 'types.cts'];
  execFileSync(process.execPath, args, { cwd: project, stdio: 'inherit' });
}

/** As Node runs a CommonJS app, and as a loader does that cannot require an ES module. */
function synthesises() {
  for (const options of [[], ['--no-experimental-require-module']]) {
    rmSync(join(project, 'cdk.out'), { recursive: true, force: true });
    node(...options, 'out/app.cjs');
    const types = Object.values(JSON.parse(read('cdk.out/Blank.template.json')).Resources).map(({ Type }) => Type);
    assert.equal(types.filter((type) => type === 'AWS::Lambda::EventSourceMapping').length, 2);
    const bundles = readdirSync(join(project, 'cdk.out'), { recursive: true }).filter((path) =>
      path.endsWith('index.mjs'),
    );
    assert(
      bundles.some((path) => read(join('cdk.out', path)).includes('silentSince')),
      'the process module is bundled',
    );
  }
}

function worksAsCommonJs() {
  const script = `for (const name of ['client', 'lambda']) require('tidemark/' + name);
    try { require('tidemark/testing').testFlow({ name: 'empty', nodes: {} }); }
    catch (error) { console.log(error instanceof require('tidemark').FlowError); }`;
  assert.equal(node('--no-experimental-require-module', '-e', script).trim(), 'true');
}

function importsLittle() {
  const importsOf = (name) => {
    const register = "(await import('node:module')).register('./list-imports.mjs', import.meta.url)";
    return node('--input-type=module', '-e', `${register}; await import('${name}');`);
  };
  const heavy = /node_modules\/(aws-cdk-lib|constructs|dynalite|kinesalite)\//;
  assert.match(importsOf('tidemark/cdk'), heavy);
  for (const name of ['tidemark', 'tidemark/client', 'tidemark/testing', 'tidemark/lambda'])
    assert.doesNotMatch(importsOf(name), heavy);
  assert.doesNotMatch(importsOf('tidemark'), /@aws-sdk/);
}

for (const step of [
  install,
  shipsItsFiles,
  runsAFile,
  runsDev,
  typeChecks,
  synthesises,
  worksAsCommonJs,
  importsLittle,
]) {
  await step();
  console.log(`ok: ${step.name}`);
}
