// Builds dist/.
//   --fast      only the library and the command line; safe beside running tests and other builds
//   --if-stale  does nothing if no source has changed since the last build
import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { join, sep } from 'node:path';
import { parseArgs } from 'node:util';
import { bundleCommandLine, bundleForCommonJs, compileModules } from './build/compile.mjs';
import { dist, filesBelow, hashOf, holds, publish, root } from './build/files.mjs';

const { values: flags } = parseArgs({ options: { fast: { type: 'boolean' }, 'if-stale': { type: 'boolean' } } });
const stamps = { fast: join(dist, '.fast-build'), full: join(dist, '.full-build') };
const sources = hashOf([
  ...['lib', 'functions', 'infra', 'scripts'].flatMap(filesBelow),
  ...['package.json', 'package-lock.json', 'tsconfig.json'].map((name) => join(root, name)),
]);
const written = new Set();

function write(files) {
  for (const { path, contents, mode } of files) {
    publish(path, contents, mode);
    written.add(path);
  }
}

async function buildCode() {
  write(await compileModules());
  write(await bundleCommandLine());
  write([{ path: stamps.fast, contents: sources }]);
}

async function buildRest() {
  const { declarations, flowSchema } = await import('./build/describe.mjs');
  write(await bundleForCommonJs());
  write(await flowSchema());
  write(declarations());
  const page = join(dist, 'console') + sep;
  for (const path of filesBelow('dist')) {
    if (!written.has(path) && !path.startsWith(page)) rmSync(path, { force: true });
  }
  execFileSync(process.execPath, [join(root, 'scripts', 'build-console.mjs')], { cwd: root, stdio: ['ignore', 2, 2] });
  write([{ path: stamps.full, contents: sources }]);
}

const isFresh = (stamp) => flags['if-stale'] && holds(stamp, sources);
if (!(isFresh(stamps.fast) && (flags.fast || isFresh(stamps.full)))) {
  await buildCode();
  if (!flags.fast) await buildRest();
}
