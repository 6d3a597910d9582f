import { existsSync, readdirSync, writeFileSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ORDERS, SHOP, serve } from './support.ts';

function statusOf(url, { path = '/api/flow', method = 'GET', headers = {}, body }) {
  return new Promise((resolve, reject) => {
    const sent = request(url, { path, method, headers, agent: false }, (response) => {
      resolve(response.statusCode);
      sent.destroy();
    });
    sent.on('error', reject).end(body);
  });
}

const JSON_TYPE = { 'content-type': 'application/json' };

test('it listens on loopback, and answers to no other host name', async () => {
  const { url } = await serve();
  const { hostname, port } = new URL(url);
  expect(hostname).toBe('127.0.0.1');
  expect(await statusOf(url, { headers: { host: `localhost:${port}` } })).toBe(200);
  for (const host of [`shop.example:${port}`, `localhost.example:${port}`, '127.0.0.1:1', 'localhost']) {
    expect(await statusOf(url, { headers: { host } }), host).toBe(403);
    expect(await statusOf(url, { path: '/', headers: { host } }), host).toBe(403);
  }
});

test.each([
  [{ ...JSON_TYPE, origin: 'http://shop.example' }, 403],
  [{ ...JSON_TYPE, origin: 'http://127.0.0.1:1' }, 403],
  [{ ...JSON_TYPE, origin: 'null' }, 403],
  [{ ...JSON_TYPE, 'sec-fetch-site': 'cross-site' }, 403],
  [{ ...JSON_TYPE, 'sec-fetch-site': 'same-site' }, 403],
  [{ 'content-type': 'text/plain' }, 415],
  [{ 'content-type': 'application/x-www-form-urlencoded' }, 415],
  [{ ...JSON_TYPE, 'transfer-encoding': 'chunked' }, 411],
  [{ ...JSON_TYPE, 'content-length': 2 ** 21 }, 413],
  [JSON_TYPE, 200],
])('a save with %j gets %i', async (headers, status) => {
  const server = await serve();
  const body = JSON.stringify({ revision: 'missing', gesture: '', definition: { name: 'a' } });
  expect(await statusOf(server.url, { method: 'POST', headers, body })).toBe(status);
  expect(existsSync(server.path)).toBe(status === 200);
});

test('another site can read nothing, and embed nothing', async () => {
  const { url } = await serve();
  for (const path of ['/api/flow', '/api/live', '/page.js', '/']) {
    expect(await statusOf(url, { path, headers: { 'sec-fetch-site': 'cross-site' } }), path).toBe(403);
  }
  const { headers } = await fetch(`${url}api/flow`);
  expect(headers.get('content-security-policy')).toMatch(
    /default-src 'none'; script-src 'self';.*frame-ancestors 'none'/,
  );
  expect(headers.has('access-control-allow-origin')).toBe(false);
});

test('no path leads to any file but the page', async () => {
  const { url } = await serve({ 'flow.yaml': SHOP });
  for (const path of ['/flow.yaml', '/../../package.json', '/%2e%2e/cli/tidemark.js', '//']) {
    expect(await statusOf(url, { path }), path).toBe(404);
  }
});

test('a malformed or oversized flow is refused, and the file stays as it was', async () => {
  const server = await serve({ 'flow.yaml': SHOP });
  const nested = JSON.parse(`${'['.repeat(100)}${']'.repeat(100)}`);
  expect(await statusOf(server.url, { method: 'POST', headers: JSON_TYPE, body: '{' })).toBe(400);
  expect((await server.post('flow', { revision: '', gesture: '', definition: [] })).status).toBe(400);
  expect((await server.edit((flow) => Object.assign(flow, { nested }))).error).toContain('levels deep');
  expect((await server.edit((flow) => Object.assign(flow, { name: 'a'.repeat(300_000) }))).status).toBe(422);
  expect((await server.sample('sales', ORDERS)).error).toBe('The flow has no source "sales".');
  expect(server.text()).toBe(SHOP);
});

const leavingTrace = (name) => `
  import { writeFileSync } from 'node:fs';
  writeFileSync(import.meta.dirname + '/${name}.ran', '');
  export default { onEvent(event, context) { context.emit({ by: '${name}' }); } };`;

const WITH_PROCESS = `name: shop
nodes:
  orders: { type: source, time: ingestion }
  own: { type: process, from: orders, module: ./first.ts }
`;

async function withModules() {
  const modules = { 'first.ts': leavingTrace('first'), 'second.ts': leavingTrace('second') };
  const server = await serve({ 'flow.yaml': WITH_PROCESS, ...modules });
  await server.sample('orders', '{}');
  await server.get('flow');
  return {
    ...server,
    name: (module) => server.edit((flow) => Object.assign(flow.nodes.own, { module })),
    async ran() {
      await server.get('preview?replay=false');
      return readdirSync(server.folder).filter((name) => name.endsWith('.ran'));
    },
  };
}

test('a module that the file named at start runs in the preview', async () => {
  const server = await withModules();
  const { rows } = await server.get('preview/table?replay=false&kind=rows&node=own&offset=0');
  expect(rows).toEqual([{ cells: ['first'] }]);
});

test('a module that a request names is saved but never run, even after an editor saves the file', async () => {
  const server = await withModules();
  const { nodes } = await server.name('./second.ts');
  expect(server.text()).toContain('./second.ts');
  expect(nodes[1].problems[0].message).toContain('Restart the console');
  expect((await server.get('live')).running).toBeUndefined();
  writeFileSync(server.path, `${server.text()}# Saved again.\n`);
  expect(await server.ran()).toEqual(['first.ran']);
});

test('a module that a text editor names is run', async () => {
  const server = await withModules();
  writeFileSync(server.path, WITH_PROCESS.replace('first', 'second'));
  expect(await server.ran()).toEqual(['first.ran', 'second.ran']);
});

test('a request cannot save a module outside the folder, for a later command to run', async () => {
  const server = await withModules();
  const elsewhere = [join(server.folder, 'second.ts'), '../a.ts', './a/../../b.ts', '..\\a.ts', 'C:/a.ts'];
  for (const module of [...elsewhere, 'data:text/javascript,0', 'node:fs', './node_modules/a/b.js']) {
    expect((await server.name(module)).status, module).toBe(422);
  }
  expect(server.text()).toBe(WITH_PROCESS);
});

test('a flow that is code is shown, and never written', async () => {
  const code = `import { flow } from 'tidemark';\nexport default flow('shop').source('orders', { time: 'ingestion' });\n`;
  const server = await serve({ 'flow.ts': code });
  expect(await server.get('flow')).toMatchObject({
    locked: expect.stringContaining('read-only'),
    nodes: [{ name: 'orders', state: 'valid' }],
  });
  expect((await server.edit((flow) => Object.assign(flow, { name: 'other' }))).status).toBe(403);
  expect(server.text()).toBe(code);
});
