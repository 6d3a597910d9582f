import { expect, test } from 'vitest';
import { renameNode } from '../../lib/console/page/edits.ts';
import { ORDERS, SHOP, serve } from './support.ts';

const table = (server, node, { kind = 'rows', replay = false, offset = 0 } = {}) =>
  server.get(`preview/table?replay=${replay}&kind=${kind}&node=${node}&offset=${offset}`);

async function sampled(sample = ORDERS, flow = SHOP) {
  const server = await serve({ 'flow.yaml': flow });
  await server.sample('orders', sample);
  return server;
}

test('a node is unconfigured while settings are missing, and in error when one is wrong', async () => {
  const server = await serve({ 'flow.yaml': SHOP });
  const add = async (top) => (await server.edit((flow) => Object.assign(flow.nodes, { top }))).nodes[2];
  const top = { type: 'topN', from: 'sales', n: 3 };
  expect(await add({ ...top, orderBy: [{ desc: '' }] })).toMatchObject({ state: 'unconfigured' });
  expect(await add({ ...top, orderBy: [{ desc: 'totl' }] })).toMatchObject({
    state: 'error',
    problems: [{ path: ['orderBy', 0, 'desc'], message: expect.stringContaining('Did you mean "total"?') }],
  });
  expect(await add({ ...top, orderBy: [{ desc: 'total' }] })).toMatchObject({
    state: 'valid',
    reusableWindow: { type: 'tumbling', size: '1h' },
  });
  for (const nonsense of [null, 'text', [], { type: 'constructor' }])
    expect((await add(nonsense)).state).not.toBe('valid');
});

test.each([
  ['json', '{"ts":1,"user":{"id":7}}\n{"ts":2,"price":3}', ['ts', 'user.id', 'price']],
  ['csv', 'ts;price\n1;2\n', ['ts', 'price']],
])('a %s source offers the fields of its sample before it is valid', async (format, sample, fields) => {
  const server = await sampled(sample, `name: a\nnodes:\n  orders: { type: source, format: ${format} }\n`);
  expect((await server.get('flow')).nodes[0]).toMatchObject({ state: 'unconfigured', inputFields: [fields] });
});

test('the valid nodes of a broken flow still have rows, which follow edits and renames', async () => {
  const server = await sampled();
  const counts = async () => Object.fromEntries((await server.get('preview?replay=false')).counts);
  const extra = { bad: { type: 'filter', from: 'sales', where: '(' }, next: { type: 'sort', from: 'bad' } };
  await server.edit((flow) => Object.assign(flow.nodes, extra));
  expect(await counts()).toEqual({ orders: 13, sales: 10 });
  await server.edit((flow) => Object.assign(flow.nodes.sales.window, { size: '1d' }));
  await server.edit((flow) => Object.assign(flow, renameNode(flow, 'orders', 'till')));
  expect(await counts()).toEqual({ till: 13, sales: 5 });
});

test('replay shows late events, and unreadable ones come with their reason', async () => {
  const server = await sampled(`${ORDERS}\n${ORDERS.split('\n')[0]}\nnot json`);
  expect(await server.get('preview?replay=false')).toMatchObject({ late: 0, rejected: 1 });
  expect(await server.get('preview?replay=true')).toMatchObject({ late: 1, rejected: 1 });
  const { rows } = await table(server, '', { kind: 'rejected' });
  expect(rows[0].cells).toEqual(['orders', expect.stringContaining('line 15'), 'not json']);
});

test('large integers keep their digits, and null differs from missing', async () => {
  const server = await sampled('{"ts":1,"product":null,"price":12345678901234567891}\n{"ts":2}');
  expect((await table(server, 'orders')).rows.map(({ cells }) => cells)).toEqual([
    ['1', null, '12345678901234567891'],
    ['2', '', ''],
  ]);
});

test('any stretch of 100,000 rows can be had, a page at a time', async () => {
  const server = await sampled(
    Array.from({ length: 100_000 }, (_, i) => `{"ts":${i},"product":1,"price":1}`).join('\n'),
  );
  const { total, rows } = await table(server, 'orders', { offset: 76_500 });
  expect([total, rows.length, rows[0].cells[0]]).toEqual([100_000, 200, '76500']);
});
