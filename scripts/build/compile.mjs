// Each function returns its files as { path, contents, mode? } and writes nothing.
import { existsSync } from 'node:fs';
import { join, sep } from 'node:path';
import { build } from 'esbuild';
import { dist, filesBelow, root } from './files.mjs';

const COMMON = { absWorkingDir: root, bundle: true, write: false, platform: 'node', target: 'node20.19' };

const NOT_BUNDLED = [
  '@aws-sdk/*',
  '@smithy/*',
  'aws-cdk-lib',
  'constructs',
  'dynalite',
  'esbuild',
  'kinesalite',
  'level',
  // A user's flow imports the package itself, and both sides must see one Decimal class.
  'big.js',
];

const keepImports = {
  name: 'keep-imports',
  setup(bundler) {
    bundler.onResolve({ filter: /./ }, ({ kind, path }) =>
      kind === 'entry-point' ? undefined : { path: path.replace(/^(\..*)\.ts$/, '$1.js'), external: true },
    );
  },
};

const skipMissing = {
  name: 'skip-missing',
  setup(bundler) {
    bundler.onResolve({ filter: /^\..*\.ts$/ }, ({ path, resolveDir }) =>
      existsSync(join(resolveDir, path)) ? undefined : { path, external: true },
    );
  },
};

/** The library, file by file. */
export async function compileModules() {
  const page = join(root, 'lib', 'console', 'page') + sep;
  const entryPoints = ['lib', 'functions', 'infra']
    .flatMap(filesBelow)
    .filter((path) => path.endsWith('.ts') && !path.endsWith('.d.ts') && !path.startsWith(page));
  const options = { entryPoints, format: 'esm', outbase: root, outdir: dist, plugins: [keepImports] };
  return (await build({ ...COMMON, ...options })).outputFiles;
}

/** The command line, split so that a command loads only what it uses. The bin comes last, after its chunks. */
export async function bundleCommandLine() {
  if (!existsSync(join(root, 'lib/cli/main.ts'))) return [];
  const { outputFiles } = await build({
    ...COMMON,
    entryPoints: { tidemark: 'lib/cli/main.ts' },
    outdir: join(dist, 'cli'),
    format: 'esm',
    splitting: true,
    minifyWhitespace: true,
    mainFields: ['module', 'main'],
    external: NOT_BUNDLED,
    plugins: [skipMissing],
    // Bundled CommonJS libraries require Node's own modules.
    banner: { js: "const require = process.getBuiltinModule('node:module').createRequire(import.meta.url);" },
  });
  const bin = outputFiles.find(({ path }) => path === join(dist, 'cli', 'tidemark.js'));
  const contents = bin.text.replace(/^(#!.*\n)?/, '#!/usr/bin/env node\n');
  return [...outputFiles.filter((file) => file !== bin), { path: bin.path, contents, mode: 0o755 }];
}

/** The construct for loaders that cannot require an ES module, such as Jest in a CDK app. */
export async function bundleConstructForCommonJs() {
  const { outputFiles } = await build({
    ...COMMON,
    entryPoints: ['infra/index.ts'],
    outfile: join(dist, 'infra', 'index.cjs'),
    format: 'cjs',
    external: NOT_BUNDLED,
    define: { 'import.meta.url': 'importMetaUrl' },
    banner: { js: "'use strict';\nconst importMetaUrl = require('node:url').pathToFileURL(__filename).href;" },
  });
  return outputFiles;
}
