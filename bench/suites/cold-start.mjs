import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { buildSync } from 'esbuild';
import { packageRoot } from '../../dist/lib/core/package-root.js';
import { bundle, environment } from '../support/bundles.mjs';
import { scratch } from '../support/files.mjs';
import { judged, median, onOneCore, runProcess } from '../support/measure.mjs';

const CLIENTS = { ingest: ['DynamoDB', 'Lambda'], fire: ['DynamoDB', 'Kinesis', 'Lambda'], guard: ['DynamoDB'] };

const TIME_IMPORT = `const start = performance.now();
  const { handler } = await import(process.argv[1]);
  if (typeof handler !== 'function') throw new Error('WRONG: the bundle has no handler');
  console.log(performance.now() - start);`;

/** Pruned and minified, as the real bundles are. */
function emptyHandler(kind) {
  const contents = [
    "import middy from '@middy/core';",
    ...CLIENTS[kind].map((name) => `import { ${name}Client } from '@aws-sdk/client-${name.toLowerCase()}';`),
    `export const clients = [${CLIENTS[kind].map((name) => `new ${name}Client()`)}];`,
    'export const handler = middy().handler(async () => {});',
  ].join('\n');
  const outfile = join(scratch, `empty-${kind}.mjs`);
  buildSync({
    stdin: { contents, resolveDir: packageRoot() },
    outfile,
    bundle: true,
    platform: 'node',
    format: 'esm',
    mainFields: ['module', 'main'],
    minifySyntax: true,
    minifyWhitespace: true,
    banner: { js: "const require = process.getBuiltinModule('node:module').createRequire(import.meta.url);" },
  });
  return pathToFileURL(outfile).href;
}

/** From the import to a ready handler. Node's own start, the same on both sides, is left out. */
function initMs(url) {
  const command = onOneCore([process.execPath, '--input-type=module', '-e', TIME_IMPORT, url]);
  return Number(readFileSync(runProcess(command, environment).output, 'utf8'));
}

export function* coldStart({ scaled }) {
  for (const kind of Object.keys(CLIENTS)) {
    const urls = [bundle(kind), emptyHandler(kind)];
    const rounds = Array.from({ length: scaled(15) }, () => urls.map(initMs));
    const [own, empty] = [0, 1].map((side) => median(rounds.map((round) => round[side])));
    const ratio = judged(own / empty, 'times an empty handler', { atMost: 2 });
    yield `${kind} ${ratio}; ${own.toFixed(0)} ms against ${empty.toFixed(0)} ms`;
  }
}
