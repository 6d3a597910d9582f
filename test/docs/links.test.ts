import { existsSync } from 'node:fs';
import { posix } from 'node:path';
import { expect, test } from 'vitest';
import { packagePath } from '../../lib/core/package-root.ts';
import { type Page, pages, readPage } from './pages.ts';

const linksOf = (page: Page) =>
  [...page.prose.replace(/`[^`\n]*`/g, 'code').matchAll(/\]\(([^)\s]+)\)/g)]
    .map(([, link]) => link)
    .filter((link) => !/^https?:/.test(link));

const anchorsOf = (page: Page) =>
  [...page.prose.matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\d _-]/gu, '')
      .replaceAll(' ', '-'),
  );

function resolves(page: Page, link: string) {
  const [file, anchor] = link.split('#');
  const target = file ? posix.join(posix.dirname(page.path), file) : page.path;
  return existsSync(packagePath(target)) && (!anchor || anchorsOf(readPage(target)).includes(anchor));
}

test.each(pages)('the links of $path resolve', (page) => {
  expect(linksOf(page).filter((link) => !resolves(page, link))).toEqual([]);
});

test('the README links to every docs page', () => {
  const docs = pages.map(({ path }) => path).filter((path) => path.startsWith('docs/'));
  const links = linksOf(readPage('README.md'));
  expect(docs.filter((path) => !links.includes(path))).toEqual([]);
});
