// Each function returns its files as { path, contents } and writes nothing.
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import ts from 'typescript';
import { dist, root } from './files.mjs';

/** Type errors are left to `npm run typecheck`, so that installing does not wait for a full check. */
export function declarations() {
  const { config } = ts.readConfigFile(join(root, 'tsconfig.json'), ts.sys.readFile);
  const { fileNames, options } = ts.parseJsonConfigFileContent(config, ts.sys, root);
  const files = [];
  const { diagnostics } = ts
    .createProgram(fileNames, { ...options, emitDeclarationOnly: true, noCheck: true })
    .emit(undefined, (path, contents) => files.push({ path: resolve(path), contents }));
  if (diagnostics.length) throw new Error(ts.formatDiagnostics(diagnostics, ts.createCompilerHost(options)));
  return files;
}

/** Needs the compiled library. */
export async function flowSchema() {
  const { flowJsonSchema } = await import(pathToFileURL(join(dist, 'lib', 'flow', 'json-schema.js')).href);
  return [{ path: join(dist, 'flow.schema.json'), contents: `${JSON.stringify(flowJsonSchema(), null, 2)}\n` }];
}
