import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

const fromRoot = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url));

/** Bundles the console's page with its libraries, so that the package needs none of them installed. */
export async function buildConsole() {
  await build({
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
}

if (process.argv[1] === fileURLToPath(import.meta.url)) await buildConsole();
