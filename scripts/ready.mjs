// Lets `npm start`, `npm test` and `npm run bench` work on a fresh clone: installs what is missing, then builds.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { root } from './build/files.mjs';

const readJson = (...path) => JSON.parse(readFileSync(join(root, ...path), 'utf8'));

function run(...args) {
  const { status } = spawnSync(process.execPath, args, { cwd: root, stdio: ['ignore', 2, 2] });
  if (status !== 0) process.exit(status ?? 1);
}

const isInstalled = ([folder, { version, optional }]) =>
  folder === '' ||
  optional ||
  (existsSync(join(root, folder, 'package.json')) && readJson(folder, 'package.json').version === version);

if (!Object.entries(readJson('package-lock.json').packages).every(isInstalled)) {
  console.error('Installing dependencies...');
  const quiet = ['--no-audit', '--no-fund', '--loglevel=error'];
  run(process.env.npm_execpath, 'install', '--no-save', '--include=dev', '--ignore-scripts', ...quiet);
}
run(join('scripts', 'build.mjs'), '--if-stale', ...process.argv.slice(2));
