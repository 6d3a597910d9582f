import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { compileFlow } from '../../lib/flow/compile.ts';
import { parseFlowText } from '../../lib/flow/document.ts';
import { cardOf, describeInBrowser, fieldOf, open, press, rowsOf } from './browser.ts';
import { CLI, folderWith, ORDERS, PATIENTLY, SHOP, serve, startCommand } from './support.ts';

const eventually = (read) => expect.poll(read, PATIENTLY);
const nodesIn = (server) => parseFlowText(server.text()).definition.nodes;

async function enter(page, label, text) {
  await fieldOf(page, label).fill(text);
  await fieldOf(page, label).press('Enter');
}

async function drop(page, type, x) {
  const canvas = page.getByRole('region', { name: 'Canvas' });
  await page.getByRole('button', { name: `Add ${type}` }).dragTo(canvas, { targetPosition: { x, y: 150 } });
}

const wire = (page, from, to) => cardOf(page, from).locator('.source').dragTo(cardOf(page, to).locator('.target'));

const suggestions = (page, label) =>
  fieldOf(page, label).evaluate((input) => [...(input.list?.options ?? [])].map((option) => option.value));

/** 200 shards, of which one lags and every tenth is idle, and 100 products in each of 1,000 hours. */
function largeFlow() {
  const HOUR = 3_600_000;
  const watermark = 500_000 * HOUR + 600_000;
  const shards = Array.from({ length: 200 }, (_, i) => ({
    source: 'orders',
    shard: `shardId-${`${i}`.padStart(12, '0')}`,
    state: i % 10 ? 'active' : 'idle',
    watermark: i === 137 ? watermark : watermark + (i + 1) * 20_000,
    events: 1000,
  }));
  const heldBy = { source: 'orders', shard: shards[137].shard, why: 'slowest' };
  const counts = { step: 1, events: 200_000, late: 0, rejected: 0, unseenFields: [] };
  return {
    deployment: { plan: compileFlow(parseFlowText(SHOP).definition) },
    status: async () => ({ ...counts, watermark, newestEventTime: watermark + HOUR, shards, heldBy }),
    close() {},
    async *query() {
      for (let i = 0; i < 100_000; i++) {
        const row = { product: `p${99 - (i % 100)}`, total: i };
        yield { row, time: (500_000 - Math.floor(i / 100)) * HOUR - 1, firedBy: 'watermark' };
      }
    },
  };
}

describeInBrowser('the page', () => {
  test('builds the three best sellers of each hour from an empty canvas, and runs it', async () => {
    const folder = folderWith({ 'orders.jsonl': ORDERS });
    const { line: url } = await startCommand(['console', 'shop.yaml'], folder);
    const page = await open(url);

    await drop(page, 'Source', 140);
    await eventually(() => cardOf(page, 'source').textContent()).toMatch(/time: is missing.*Unconfigured/s);
    await enter(page, 'Name', 'orders');
    await fieldOf(page, 'Sample file for orders').setInputFiles(join(folder, 'orders.jsonl'));
    await eventually(() => suggestions(page, 'Time field')).toEqual(['ts', 'product', 'price']);
    await fieldOf(page, 'Time field').fill('ts');
    await fieldOf(page, 'Out-of-orderness').fill('5m');
    await page.getByText('More settings').click();
    await fieldOf(page, 'Idle after').fill('3s');

    await drop(page, 'Aggregate', 420);
    await enter(page, 'Name', 'sales');
    await wire(page, 'orders', 'sales');
    await fieldOf(page, 'Size').fill('1h');
    await fieldOf(page, 'Pick Group by').selectOption('product');
    await press(page, 'Add to Aggregates');
    await enter(page, 'Aggregates 1 name', 'total');
    await fieldOf(page, 'Aggregates 1 kind').selectOption('sum');
    await fieldOf(page, 'Aggregates 1 field').fill('price');
    await eventually(() => cardOf(page, 'sales').textContent()).toContain('Valid10 rows');

    await drop(page, 'Top N', 700);
    await wire(page, 'sales', 'topN');
    await eventually(() => fieldOf(page, 'Size').inputValue()).toBe('1h');
    expect(await fieldOf(page, 'Size').isDisabled()).toBe(true);
    await fieldOf(page, 'N').fill('3');
    await press(page, 'Add to Order by');
    await fieldOf(page, 'Order by 1 kind').selectOption('desc');
    expect(await suggestions(page, 'Order by 1 field')).toEqual(expect.arrayContaining(['product', 'total']));
    expect(await suggestions(page, 'Order by 1 field')).not.toContain('price');

    await fieldOf(page, 'Order by 1 field').fill('totl');
    await eventually(() => cardOf(page, 'topN').textContent()).toMatch(/"totl" is not a field.*Error/s);
    expect(await page.getByRole('complementary').textContent()).toContain('Did you mean "total"?');
    await fieldOf(page, 'Pick Order by 1 field').selectOption('total');
    const hours = [
      ['chair 250', 'desk 240', 'lamp 61'],
      ['rug 80', 'lamp 35', 'mug 9'],
      ['desk 310', 'mug 9'],
    ];
    const shown = async (label, cells) => (await rowsOf(page, label)).map((row) => row.slice(0, cells).join(' '));
    await eventually(() => shown('Preview rows', 2)).toEqual(hours.flat());
    await eventually(() => fieldOf(page, 'Save state').textContent()).toBe('Saved');

    await page.reload();
    await eventually(() => cardOf(page, 'topN').textContent()).toContain('Valid8 rows');
    await page.getByRole('tab', { name: 'Live' }).click();
    await page.getByLabel('over 20 seconds').uncheck();
    await press(page, 'Send the sample');
    await eventually(() => shown('Live rows', 3)).toEqual([
      ...hours[2].map((row) => `provisional ${row}`),
      ...[...hours[1], ...hours[0]].map((row) => `final ${row}`),
    ]);
    await eventually(() => page.getByRole('region', { name: 'Timeline' }).textContent()).toMatch(
      /The window 11:00 – 12:00 closes when.*Every shard is idle/,
    );

    const printed = execFileSync(process.execPath, [CLI, 'run', 'shop.yaml', 'orders.jsonl'], { cwd: folder });
    const rows = `${printed}`
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    expect(rows.map(({ product, total }) => `${product} ${total}`)).toEqual(hours.flat());
    expect(parseFlowText(readFileSync(join(folder, 'shop.yaml'), 'utf8')).definition.nodes.topN).toEqual({
      type: 'topN',
      from: 'sales',
      n: 3,
      orderBy: [{ desc: 'total' }],
    });
  }, 300_000);

  test('adds, edits, deletes and undoes by keyboard, and follows a text editor', async () => {
    const server = await serve({ 'flow.yaml': SHOP });
    const page = await open(server.url);
    const tabTo = async (target) => {
      await target.waitFor();
      for (let presses = 0; !(await target.evaluate((element) => element === document.activeElement)); presses++) {
        expect(presses).toBeLessThan(80);
        await page.keyboard.press('Tab');
      }
    };
    await tabTo(cardOf(page, 'sales'));
    await page.keyboard.press('Enter');
    await tabTo(page.getByRole('button', { name: 'Add Filter' }));
    await page.keyboard.press('Enter');
    await tabTo(fieldOf(page, 'Where'));
    await page.keyboard.type('total > 100');
    await eventually(() => nodesIn(server).filter).toEqual({ type: 'filter', from: 'sales', where: 'total > 100' });

    await tabTo(cardOf(page, 'filter'));
    await page.keyboard.press('Delete');
    await eventually(server.text).toBe(SHOP);
    await page.keyboard.press('Control+z');
    await eventually(() => nodesIn(server).filter?.where).toBe('total > 100');

    writeFileSync(server.path, SHOP.replace('1h', '2h'));
    await eventually(() => cardOf(page, 'sales').textContent()).toContain('tumbling 2h');
    expect(await cardOf(page, 'filter').count()).toBe(0);
  });

  test("gives way, and says so, when a text editor's edit crosses its own", async () => {
    const server = await serve({ 'flow.yaml': SHOP });
    const page = await open(server.url);
    const byHand = SHOP.replace('1h', '3h');
    await page.route('**/api/flow*', (route) => {
      if (route.request().method() === 'POST') writeFileSync(server.path, byHand);
      return route.continue();
    });
    await cardOf(page, 'sales').click();
    await fieldOf(page, 'Size').fill('2h');
    await eventually(() => page.getByRole('alert').textContent()).toContain('was not saved');
    await eventually(() => fieldOf(page, 'Size').inputValue()).toBe('3h');
    expect(server.text()).toBe(byHand);
  });

  test('has a form for every type of node, and a switch to give a node its own window', async () => {
    const server = await serve({ 'flow.yaml': SHOP });
    const page = await open(server.url);
    const after = async (node, type) => {
      await cardOf(page, node).click();
      await press(page, `Add ${type}`);
    };
    await after('orders', 'Transform');
    await press(page, 'Add to Set');
    await fieldOf(page, 'Set 1').fill('price * 2');
    await after('orders', 'Dedupe');
    await enter(page, 'By', 'id');
    await fieldOf(page, 'Within').fill('10m');
    await after('orders', 'Sort');
    await enter(page, 'Remove', 'price');
    await after('transform', 'Join');
    await fieldOf(page, 'Right').selectOption('dedupe');
    await fieldOf(page, 'Window').selectOption('rolling');
    await fieldOf(page, 'Size').fill('1h');
    await fieldOf(page, 'Every').fill('30m');
    await press(page, 'Add to On');
    await enter(page, 'On 1 name', 'id');
    await fieldOf(page, 'On 1').fill('id');
    await fieldOf(page, 'Kind').selectOption('left');
    await after('sales', 'Aggregate');
    await page.getByRole('switch').uncheck();
    await fieldOf(page, 'Size').fill('1d');
    await press(page, 'Add to Aggregates');
    await fieldOf(page, 'Aggregates 1 kind').selectOption('percentile');
    await fieldOf(page, 'Aggregates 1 field').fill('total');
    await fieldOf(page, 'Aggregates 1 at').pressSequentially('0.05');
    await press(page, 'Add to Rename');
    await enter(page, 'Rename 1 name', 'value');
    await fieldOf(page, 'Rename 1').fill('low');
    await eventually(() => nodesIn(server)).toMatchObject({
      transform: { from: 'orders', set: { value: 'price * 2' } },
      dedupe: { by: ['id'], within: '10m' },
      sort: { remove: ['price'] },
      join: {
        from: ['transform', 'dedupe'],
        window: { type: 'rolling', every: '30m' },
        on: { id: 'id' },
        kind: 'left',
      },
      aggregate: {
        window: { type: 'tumbling', size: '1d' },
        aggregates: { value: { percentile: 'total', at: 0.05 } },
        rename: { value: 'low' },
      },
    });
    expect((await server.get('flow')).nodes.flatMap(({ problems }) => problems)).toEqual([]);

    await after('orders', 'Process');
    await fieldOf(page, 'Module').fill('/elsewhere.js');
    await eventually(() => fieldOf(page, 'Save state').textContent()).toBe('Not saved');
    await fieldOf(page, 'Module').fill('./alerts.ts');
    await eventually(() => nodesIn(server).process.module).toBe('./alerts.ts');
  });

  test('shows markup in events as text', async () => {
    const markup = '<img src=x onerror=alert(1)><b>bold</b>';
    const server = await serve({ 'flow.yaml': SHOP });
    const page = await open(server.url);
    await press(page, 'Paste…');
    await fieldOf(page, 'Events').fill(`${ORDERS.replaceAll('desk', markup)}\n${markup}`);
    await press(page, 'Use these events');
    await eventually(async () => (await rowsOf(page, 'Preview rows')).flat()).toContain(markup);
    await page.getByRole('tab', { name: 'Live' }).click();
    await page.getByLabel('over 20 seconds').uncheck();
    await press(page, 'Send the sample');
    await eventually(() => page.locator('figcaption').textContent()).toContain(markup);
    expect(await page.locator('main img').count()).toBe(0);
    await page.getByRole('tab', { name: 'Rejected' }).click();
    await eventually(async () => (await rowsOf(page, 'Live rows')).flat()).toContain(markup);
  });

  test('draws only what is in view of 100,000 rows, and puts first the one of 200 shards that holds the rest', async () => {
    const server = await serve(
      { 'flow.yaml': SHOP },
      { target: { kind: 'stack', name: 'Stack', client: largeFlow() } },
    );
    const page = await open(`${server.url}#live`);
    await eventually(() => page.getByRole('table').getAttribute('aria-rowcount')).toBe('100001');
    const shards = page.getByRole('list', { name: 'Shards' }).getByRole('listitem');
    expect(await shards.count()).toBe(200);
    expect(await shards.first().textContent()).toMatch(/shard 137 .*holds the watermark/);
    expect(await shards.last().textContent()).toContain('idle');
    await page.getByRole('region', { name: 'Live rows' }).press('End');
    await page.getByRole('cell', { name: '99900', exact: true }).waitFor();
    expect(await page.locator('*').count()).toBeLessThan(4000);
    expect(await page.getByRole('button', { name: 'Send the sample' }).count()).toBe(0);
  });
});
