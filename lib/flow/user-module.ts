import { isUtf8 } from 'node:buffer';
import { readFileSync } from 'node:fs';
import { createRequire, SourceMap, type SourceMapping } from 'node:module';
import { dirname, relative, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { compileFunction } from 'node:vm';
import type * as esbuild from 'esbuild';
import { messageOf } from '../core/errors.ts';
import { packagePath } from '../core/package-root.ts';
import * as api from './api.ts';
import { FlowError, type Problem } from './problems.ts';

interface Bundle {
  code: string;
  sourceMap: string;
}

function buildProblem({ text, location }: esbuild.Message, path: string): Problem {
  const awaits = text.startsWith('Top-level await');
  return {
    message: awaits ? 'await cannot be used at the top level' : text,
    ...(awaits && { fix: 'Flows and process modules are synchronous.' }),
    path: [],
    file: shownPath(location ? resolve(dirname(path), location.file) : path),
    ...(location && { line: location.line, column: location.column + 1 }),
  };
}

/** Relative to the working directory, if it lies beneath it. */
export function shownPath(path: string): string {
  const near = relative('.', path);
  return near && !near.startsWith('..') ? near : path;
}

function bundle(path: string): Bundle {
  // esbuild would garble the text of any other encoding.
  if (!isUtf8(readFileSync(path))) {
    throw new FlowError([{ file: shownPath(path), message: 'is not valid UTF-8', fix: 'Save it as UTF-8.', path: [] }]);
  }
  // Required here, since loading it would slow down every command on a YAML flow.
  const { buildSync }: typeof esbuild = createRequire(packagePath('package.json'))('esbuild');
  try {
    const { outputFiles } = buildSync({
      entryPoints: [path],
      absWorkingDir: dirname(path),
      outfile: 'module.js',
      write: false,
      bundle: true,
      platform: 'node',
      format: 'cjs',
      target: 'node20',
      external: ['tidemark'],
      sourcemap: 'external',
      sourcesContent: false,
      logLevel: 'silent',
      define: {
        'import.meta.url': JSON.stringify(pathToFileURL(path)),
        'import.meta.filename': JSON.stringify(path),
        'import.meta.dirname': JSON.stringify(dirname(path)),
      },
    });
    const textOf = (ending: string): string => outputFiles.find((file) => file.path.endsWith(ending))?.text ?? '';
    return { code: textOf('.js'), sourceMap: textOf('.js.map') };
  } catch (error) {
    const { errors } = error as Partial<esbuild.BuildFailure>;
    if (!errors) throw error;
    throw new FlowError(errors.map((message) => buildProblem(message, path)));
  }
}

/** Where in the user's own files an error was thrown. */
function thrownAt(error: unknown, path: string, bundleName: string, { sourceMap }: Bundle): Partial<Problem> {
  const stack = error instanceof Error ? `${error.stack}` : '';
  const [, line, column] = /^:(\d+):(\d+)/.exec(stack.split(bundleName).at(1) ?? '') ?? [];
  const map = new SourceMap(JSON.parse(sourceMap));
  const entry = map.findEntry(Number(line) - 1, Number(column) - 1) as SourceMapping;
  if (!line || !entry.originalSource) return { file: shownPath(path) };
  const file = shownPath(resolve(dirname(path), entry.originalSource));
  return { file, line: entry.originalLine + 1, column: entry.originalColumn + 1 };
}

/**
 * Runs a TypeScript or JavaScript file, in memory, and gives its default export. Throws a FlowError.
 * Its `tidemark` is the copy that is running, installed or not, so that there is one Decimal class.
 */
export function importDefault(path: string): unknown {
  const built = bundle(path);
  const bundleName = `${path}.bundle`;
  const requireNearby = createRequire(path);
  const load = (name: string): unknown => (name === 'tidemark' ? { ...api } : requireNearby(name));
  const module: { exports: { __esModule?: boolean; default?: unknown } | undefined } = { exports: {} };
  try {
    const parameters = ['exports', 'require', 'module', '__filename', '__dirname'];
    compileFunction(built.code, parameters, { filename: bundleName })(
      module.exports,
      load,
      module,
      path,
      dirname(path),
    );
  } catch (error) {
    const position = thrownAt(error, path, bundleName, built);
    const problems = error instanceof FlowError ? error.problems : [{ message: `loading failed: ${messageOf(error)}` }];
    throw new FlowError(problems.map((problem) => ({ path: [], ...problem, ...position })));
  }
  return module.exports?.__esModule ? module.exports.default : module.exports;
}
