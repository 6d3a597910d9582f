import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { type Browser, chromium } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { buildConsole } from '../../scripts/build-console.mjs';

const OFFLINE = ['--disable-background-networking', '--disable-component-update', '--disable-sync', '--disable-quic'];
const MISSING = 'no Chromium was found: put `chromium` on PATH, or its path in CHROMIUM';

const executablePath =
  process.env.CHROMIUM ??
  (process.env.PATH ?? '')
    .split(delimiter)
    .flatMap((folder) => ['chromium', 'chromium-browser'].map((name) => join(folder, name)))
    .find(existsSync);

let browser: Browser;

export function describeInBrowser(name, tests) {
  if (!executablePath) {
    test(name, ({ skip }) => {
      if (process.env.CI === 'true') throw new Error(MISSING);
      process.stderr.write(`Skipped the console's browser tests, since ${MISSING}.\n`);
      skip(MISSING);
    });
    return;
  }
  describe(name, () => {
    beforeAll(async () => {
      await buildConsole();
      browser = await chromium.launch({ executablePath, args: OFFLINE });
    });
    afterAll(() => browser?.close());
    tests();
  });
}

/** The test fails if the page throws, breaks its content policy or asks another origin for anything. */
export async function open(url) {
  const page = await browser.newPage({ viewport: { width: 1366, height: 768 } });
  const faults = [];
  page.setDefaultTimeout(30_000);
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('console', (message) => /Content Security|Trusted/.test(message.text()) && faults.push(message.text()));
  page.on('request', (request) => request.url().startsWith(new URL(url).origin) || faults.push(request.url()));
  onTestFinished(async () => {
    await page.close();
    expect(faults).toEqual([]);
  });
  await page.goto(url);
  return page;
}

export const cardOf = (page, name) => page.getByRole('group', { name: `Node ${name}`, exact: true });
export const fieldOf = (page, label) => page.getByLabel(label, { exact: true });
export const press = (page, name) => page.getByRole('button', { name, exact: true }).click();

/** The cells of the rows that a table has drawn. */
export function rowsOf(page, label) {
  return page
    .getByRole('region', { name: label })
    .locator('tbody tr')
    .evaluateAll((rows) => rows.map((row) => [...row.children].slice(0, -1).map((cell) => cell.textContent)));
}
