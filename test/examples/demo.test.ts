import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { packagePath } from '../../lib/core/package-root.ts';

test('`npm start` shows the best sellers of every hour, and exits', () => {
  const printed = execFileSync(process.execPath, [packagePath('scripts', 'demo.mjs')], { encoding: 'utf8' });
  const expected = readFileSync(packagePath('examples', 'shop', 'expected.bestSellers.jsonl'), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line))
    .map(({ topN, product, total, orders }) => `${topN} ${product} ${total} ${orders}`);
  expect(printed.replace(/[ │]+/g, ' ').match(/\d [a-z]+ \d+ \d+/g)).toEqual(expected);
  expect(printed.match(/closed by the watermark/g)).toHaveLength(2);
  expect(printed).toContain('60 orders counted, 0 late, 0 rejected.');
});
