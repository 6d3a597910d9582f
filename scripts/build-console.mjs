import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

const fromRoot = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url));

function licensesOf(inputs) {
  const names = new Set(inputs.flatMap((path) => /.*node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(path)?.[1] ?? []));
  return [...names]
    .sort()
    .map((name) => {
      const folder = fromRoot(`node_modules/${name}`);
      const file = readdirSync(folder).find((candidate) => /^licen[sc]e/i.test(candidate));
      const text = file
        ? readFileSync(join(folder, file), 'utf8')
        : JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8')).license;
      return `${name}\n\n${text}\n`;
    })
    .join('\n');
}

/** Bundles the console's page with its libraries, so that the package needs none of them installed. */
export async function buildConsole() {
  const { metafile } = await build({
    metafile: true,
    absWorkingDir: fromRoot('lib/console/page'),
    entryPoints: [{ in: 'main.tsx', out: 'page' }, 'index.html', 'icon.svg'],
    loader: { '.html': 'copy', '.svg': 'copy' },
    outdir: fromRoot('dist/console'),
    bundle: true,
    minify: true,
    format: 'esm',
    target: 'es2023',
    define: { 'process.env.NODE_ENV': '"production"' },
    logLevel: 'warning',
  });
  writeFileSync(fromRoot('dist/console/licenses.txt'), licensesOf(Object.keys(metafile.inputs)));
}

if (process.argv[1] === fileURLToPath(import.meta.url)) await buildConsole();
