import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

/** Bundles the simulation with the product's source, and runs it in a process of its own. */
export async function runBundled(args, { entry = 'main.ts', plugins = [], stdio = 'inherit' } = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'tidemark-simulation-'));
  const outfile = join(folder, 'main.mjs');
  try {
    await build({
      entryPoints: [fileURLToPath(new URL(entry, import.meta.url))],
      outfile,
      bundle: true,
      platform: 'node',
      format: 'esm',
      banner: {
        js: "import { createRequire as makeRequire } from 'node:module'; const require = makeRequire(import.meta.url);",
      },
      plugins,
    });
    return spawnSync(process.execPath, ['--max-semi-space-size=64', outfile, ...args], { stdio, encoding: 'utf8' });
  } finally {
    rmSync(folder, { recursive: true });
  }
}
