// Each function returns its files as { path, contents, mode? } and writes nothing.
import { readFileSync } from 'node:fs';
import { basename, join, sep } from 'node:path';
import { build, transformSync } from 'esbuild';
import { dist, filesBelow, root } from './files.mjs';

const COMMON = { absWorkingDir: root, bundle: true, write: false, platform: 'node', target: 'node20.19' };

const RELATIVE_SOURCE = /((?:from |import\()"\.[^"]*)\.ts"/g;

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

/** The library, file by file. */
export async function compileModules() {
  const page = join(root, 'lib', 'console', 'page') + sep;
  const entryPoints = ['lib', 'functions', 'infra']
    .flatMap(filesBelow)
    .filter((path) => path.endsWith('.ts') && !path.endsWith('.d.ts') && !path.startsWith(page));
  // Bundling would turn `const` into `var`, and the functions' bundles could then not inline the scanners' constants.
  const options = { entryPoints, format: 'esm', outbase: root, outdir: dist, bundle: false };
  const { outputFiles } = await build({ ...COMMON, ...options });
  return outputFiles.map(({ path, text }) => ({ path, contents: text.replace(RELATIVE_SOURCE, '$1.js"') }));
}

/** The command line, split so that a command loads only what it uses. The bin comes last, after its chunks. */
export async function bundleCommandLine() {
  const { outputFiles } = await build({
    ...COMMON,
    entryPoints: { tidemark: 'lib/cli/main.ts' },
    outdir: join(dist, 'cli'),
    format: 'esm',
    splitting: true,
    // Inlines the scanners' constants, which would otherwise be loaded at every use.
    minifySyntax: true,
    minifyWhitespace: true,
    mainFields: ['module', 'main'],
    external: NOT_BUNDLED,
    // Bundled CommonJS libraries require Node's own modules.
    banner: { js: "const require = process.getBuiltinModule('node:module').createRequire(import.meta.url);" },
  });
  const bin = outputFiles.find(({ path }) => path === join(dist, 'cli', 'tidemark.js'));
  const contents = bin.text.replace(/^(#!.*\n)?/, '#!/usr/bin/env node\n');
  return [...outputFiles.filter((file) => file !== bin), { path: bin.path, contents, mode: 0o755 }];
}

/**
 * Every export again, for loaders that cannot require an ES module, such as Jest in a CDK app. esbuild splits only ES
 * modules, so they are split first and then converted: the exports must share their classes.
 */
export async function bundleForCommonJs() {
  const { exports } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
  const entryPoints = Object.values(exports)
    .filter((target) => target.require)
    .map((target) => ({
      in: target.default.replace(/dist\/(.*)\.js$/, '$1.ts'),
      out: basename(target.require, '.cjs'),
    }));
  const { outputFiles } = await build({
    ...COMMON,
    entryPoints,
    outdir: join(dist, 'commonjs'),
    outExtension: { '.js': '.cjs' },
    format: 'esm',
    splitting: true,
    external: NOT_BUNDLED,
  });
  const conversion = {
    format: 'cjs',
    platform: 'node',
    supported: { 'dynamic-import': false },
    define: { 'import.meta.url': 'importMetaUrl' },
    banner: "'use strict';\nconst importMetaUrl = require('node:url').pathToFileURL(__filename).href;",
  };
  return outputFiles.map(({ path, text }) => ({ path, contents: transformSync(text, conversion).code }));
}
