import { readFileSync } from 'node:fs';
import ts from 'typescript';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { packagePath, packageRoot } from '../../lib/core/package-root.ts';
import { compileFlow } from '../../lib/flow/compile.ts';
import { FlowError } from '../../lib/flow/problems.ts';
import { blocks, blocksIn, holdsLines } from './pages.ts';

const compile = (yaml: string) => compileFlow({ name: 'sample', ...parse(yaml) });

test('every block names its language, and no tag is misspelt', () => {
  const isKnown = /^(|run|output|fragment|invalid|file=\S+)$/;
  expect(blocks.filter(({ language, tag }) => !language || !isKnown.test(tag)).map(({ where }) => where)).toEqual([]);
});

test.each(blocks.filter(({ tag }) => tag.startsWith('file=')))('$where quotes its file', ({ tag, code }) => {
  expect(holdsLines(readFileSync(packagePath(tag.slice('file='.length)), 'utf8'), code)).toBe(true);
});

test.each(blocksIn('yaml'))('$where is YAML, and compiles if it is a flow', ({ code }) => {
  expect(() => (/^nodes:/m.test(code) ? compile(code) : parse(code))).not.toThrow();
});

test.each(blocksIn('yaml', 'invalid'))('$where is refused', ({ code }) => {
  expect(() => compile(code)).toThrow(FlowError);
});

test.each([...blocksIn('json'), ...blocksIn('jsonl')])('$where is JSON', ({ language, code }) => {
  for (const text of language === 'json' ? [code] : code.trim().split('\n')) {
    expect(() => JSON.parse(text)).not.toThrow();
  }
});

test('TypeScript samples and examples type-check', () => {
  const fileOf = (where: string) => packagePath('docs', `${where.replace(/\W/g, '-')}.ts`).replaceAll('\\', '/');
  const samples = new Map(blocksIn('ts').map(({ where, code }) => [fileOf(where), code]));
  const files = [...samples.keys(), ...ts.sys.readDirectory(packagePath('examples'), ['.ts'])];
  const { config } = ts.readConfigFile(packagePath('tsconfig.json'), ts.sys.readFile);
  const project = ts.parseJsonConfigFileContent(config, ts.sys, packageRoot(), {}, packagePath('tsconfig.json'));
  const options = { ...project.options, noEmit: true, noUnusedLocals: false, noUnusedParameters: false };
  const host = ts.createCompilerHost(options);
  host.readFile = (path) => samples.get(path) ?? ts.sys.readFile(path);
  const program = ts.createProgram(files, options, host);
  const problems = files
    .map((path) => program.getSourceFile(path))
    .flatMap((file) => [...program.getSyntacticDiagnostics(file), ...program.getSemanticDiagnostics(file)]);
  expect(ts.formatDiagnostics(problems, host)).toBe('');
});
