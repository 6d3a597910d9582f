import { readdirSync, readFileSync } from 'node:fs';
import { packagePath } from '../../lib/core/package-root.ts';

export interface Block {
  /** `page:line` of its opening fence. */
  where: string;
  language: string;
  /** The words after the language: `run`, `output`, `fragment`, `invalid` or `file=PATH`. */
  tag: string;
  code: string;
}

export interface Page {
  path: string;
  prose: string;
  blocks: Block[];
}

const FENCED = /^( *)```(\S*) *(.*)\n([\s\S]*?)^\1```$/gm;

export function readPage(path: string): Page {
  const text = readFileSync(packagePath(path), 'utf8').replaceAll('\r\n', '\n');
  const blocks = [...text.matchAll(FENCED)].map(({ 1: indent, 2: language, 3: tag, 4: code, index }) => ({
    where: `${path}:${text.slice(0, index).split('\n').length}`,
    language,
    tag,
    code: code.replace(new RegExp(`^${indent}`, 'gm'), ''),
  }));
  return { path, prose: text.replace(FENCED, ''), blocks };
}

const docs = readdirSync(packagePath('docs')).filter((name) => name.endsWith('.md'));

export const pages = ['README.md', 'CHANGELOG.md', 'examples/README.md', ...docs.map((name) => `docs/${name}`)].map(
  readPage,
);
export const blocks = pages.flatMap((page) => page.blocks);

export const blocksIn = (language: string, tag = ''): Block[] =>
  blocks.filter((block) => block.language === language && block.tag === tag);

/** Whether `part` is a run of whole lines of `text`, whatever their indentation. */
export function holdsLines(text: string, part: string): boolean {
  const bare = (lines: string) => `\n${lines.trim().replace(/^[ \t]+|[ \t\r]+$/gm, '')}\n`;
  return bare(text).includes(bare(part));
}
