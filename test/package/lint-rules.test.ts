import { spawnSync } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, posix } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { packagePath } from '../../lib/core/package-root.ts';

const LAYOUT = [
  ['lib/core'],
  ['lib/flow'],
  ['lib/decode'],
  ['lib/engine'],
  ['lib/protocol'],
  ['lib/aws'],
  ['lib/client'],
  ['functions'],
  ['infra'],
  ['lib/local'],
  ['lib/cli', 'lib/console'],
].flatMap((folders, rank) => folders.map((folder) => ({ folder, rank })));

const IMPURE = [
  'export const x = Date.now();',
  'export const x = Date.now;',
  'export const x = Date();',
  'export const x = new Date();',
  'export const x = performance.now();',
  'export const x = process.hrtime();',
  'export const x = Math.random();',
  'export const x = crypto.randomUUID();',
  'export const x = setTimeout(() => 1, 1);',
  'export const x = setInterval(() => 1, 1);',
  'export const x = setImmediate(() => 1);',
  'export const x = globalThis.setTimeout(() => 1, 1);',
  'export const x = AbortSignal.timeout(1);',
  "import { randomUUID } from 'node:crypto'; export const x = randomUUID();",
  "import { setTimeout as wait } from 'node:timers/promises'; export const x = wait(1);",
  "import { readFileSync } from 'node:fs'; export const x = readFileSync('x');",
];
const PURE = [
  'export const x = new Date(0);',
  'export const x = Date.UTC(2026, 0);',
  "import { createHash } from 'node:crypto'; export const x = createHash('sha256');",
];

const project = mkdtempSync(join(tmpdir(), 'tidemark-lint-'));
let files = 0;
let report = '';

function sample(folder: string, code: string) {
  const path = `${folder}/sample-${files++}.ts`;
  mkdirSync(dirname(join(project, path)), { recursive: true });
  writeFileSync(join(project, path), code);
  return { folder, code, isRefused: () => report.replaceAll('\\', '/').includes(path) };
}

const imports = LAYOUT.flatMap((from) =>
  LAYOUT.filter((to) => to !== from).flatMap((to) => {
    const target = (folder: string) => `'${posix.relative(folder, to.folder)}/module.ts'`;
    const nested = `${from.folder}/nested`;
    return [
      sample(from.folder, `import { a } from ${target(from.folder)}; export const x = a;`),
      sample(from.folder, `export type { A } from ${target(from.folder)};`),
      sample(nested, `export const x = await import(${target(nested)});`),
    ].map((file) => ({ ...file, pointsDown: to.rank > from.rank }));
  }),
);

beforeAll(() => {
  for (const path of ['biome.json', 'scripts/lint', '.gitignore']) {
    cpSync(packagePath(path), join(project, path), { recursive: true });
  }
  const biome = packagePath('node_modules', '@biomejs', 'biome', 'bin', 'biome');
  const options = ['--reporter=github', '--max-diagnostics=none', '--diagnostic-level=error'];
  report = spawnSync(process.execPath, [biome, 'lint', ...options], { cwd: project, encoding: 'utf8' }).stdout;
});
afterAll(() => rmSync(project, { recursive: true }));

test('an import is refused exactly when it points down the layout', () => {
  expect(imports.filter((file) => file.isRefused() !== file.pointsDown)).toEqual([]);
});

describe.each(['lib/engine', 'lib/protocol'])('%s', (folder) => {
  test.each(IMPURE.map((code) => sample(folder, code)))('refuses $code', (file) => {
    expect(file.isRefused()).toBe(true);
  });
  test.each(PURE.map((code) => sample(folder, code)))('allows $code', (file) => {
    expect(file.isRefused()).toBe(false);
  });
});

test.each(IMPURE.map((code) => sample('lib/local', code)))('lib/local allows $code', (file) => {
  expect(file.isRefused()).toBe(false);
});
