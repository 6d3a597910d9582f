import { chmodSync, lstatSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { replaceFile } from '../../lib/console/atomic-file.ts';
import { folderWith, SHOP, serve } from './support.ts';

const size = (text) => (flow) => Object.assign(flow.nodes.sales.window, { size: text });
const travel = async (server, direction) => server.post(direction, { revision: (await server.get('flow')).revision });

test('a missing file is an empty flow, made at the first edit even if unfinished', async () => {
  const server = await serve();
  expect(await server.get('flow')).toMatchObject({ exists: false, definition: { name: 'flow' }, problems: [] });
  expect(readdirSync(server.folder)).toEqual([]);
  await server.edit((flow) => Object.assign(flow, { nodes: { top: { type: 'topN' } } }));
  expect(server.text()).toBe('name: flow\nnodes:\n  top:\n    type: topN\n');
});

test('a save replaces the file whole, keeps its mode, and leaves nothing beside it', async () => {
  const server = await serve({ 'flow.yaml': SHOP });
  chmodSync(server.path, 0o660);
  const before = statSync(server.path);
  await server.edit(size('2h'));
  expect(server.text()).toBe(SHOP.replace('1h', '2h'));
  expect(statSync(server.path).mode).toBe(before.mode);
  expect(statSync(server.path).ino).not.toBe(before.ino);
  expect(readdirSync(server.folder)).toEqual(['flow.yaml']);
});

test.each([[{ 'real.yaml': SHOP }], [{}]])('a link stays a link, whether or not its file exists', async (files) => {
  const folder = folderWith(files);
  const path = join(folder, 'link.yaml');
  symlinkSync('real.yaml', path);
  await (await serve({}, { path })).edit((flow) => Object.assign(flow, { name: 'renamed' }));
  expect(lstatSync(path).isSymbolicLink()).toBe(true);
  expect(readFileSync(join(folder, 'real.yaml'), 'utf8')).toContain('name: renamed');
});

test.each([
  ['UTF-8 with a mark', (text) => Buffer.from(`\ufeff${text}`)],
  ['UTF-16LE', (text) => Buffer.from(`\ufeff${text}`, 'utf16le')],
  ['UTF-16BE', (text) => Buffer.from(`\ufeff${text}`, 'utf16le').swap16()],
])('%s stays so', async (_name, encode) => {
  const server = await serve({ 'flow.yaml': encode(`# Café\n${SHOP}`) });
  await server.edit(size('2h'));
  expect(readFileSync(server.path)).toEqual(encode(`# Café\n${SHOP.replace('1h', '2h')}`));
});

test("neither a save nor an undo overwrites a text editor's edit", async () => {
  const server = await serve({ 'flow.yaml': SHOP });
  const { revision, definition } = await server.edit(size('2h'));
  const byHand = SHOP.replace('1h', '3h');
  writeFileSync(server.path, byHand);
  expect((await server.post('flow', { revision, definition, gesture: 'late' })).status).toBe(409);
  expect((await server.post('undo', { revision })).status).toBe(409);
  expect(await travel(server, 'undo')).toMatchObject({ canUndo: false });
  expect(server.text()).toBe(byHand);
});

test('a file is not replaced unless it holds what was expected', () => {
  const path = join(folderWith({ a: 'theirs' }), 'a');
  expect(replaceFile(path, Buffer.from('older'), Buffer.from('ours'))).toBe(false);
  expect(replaceFile(path, undefined, Buffer.from('ours'))).toBe(false);
  expect(readFileSync(path, 'utf8')).toBe('theirs');
});

test.each(['nodes: [', '- a list', Buffer.from([0xff, 0x41])])('%j is left alone until mended', async (broken) => {
  const server = await serve({ 'flow.yaml': broken });
  expect((await server.edit((flow) => Object.assign(flow, { name: 'a' }))).status).toBe(403);
  expect(readFileSync(server.path)).toEqual(Buffer.from(broken));
  writeFileSync(server.path, SHOP);
  expect((await server.edit(size('2h'))).status).toBe(200);
});

test('undo and redo restore the exact text, a gesture at a time', async () => {
  const server = await serve({ 'flow.yaml': SHOP });
  await server.edit((flow) => delete flow.nodes.sales.window, 'typing');
  await server.edit((flow) => Object.assign(flow.nodes.sales, { window: { type: 'tumbling', size: '2h' } }), 'typing');
  const typed = SHOP.replace('1h', '2h');
  expect(server.text()).toBe(typed);
  await server.edit((flow) => delete flow.nodes.sales);
  await travel(server, 'undo');
  expect(server.text()).toBe(typed);
  expect(await travel(server, 'undo')).toMatchObject({ canUndo: false, canRedo: true });
  expect(server.text()).toBe(SHOP);
  await travel(server, 'redo');
  expect(server.text()).toBe(typed);
});
