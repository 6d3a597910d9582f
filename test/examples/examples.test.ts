import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { expect, onTestFinished, test, vi } from 'vitest';
import { packagePath } from '../../lib/core/package-root.ts';
import { difference } from '../conformance/rows.ts';

const BIN = packagePath('dist', 'cli', 'tidemark.js');
const cwd = packagePath('examples');
const read = (path: string) => readFileSync(packagePath('examples', path), 'utf8');
const rowsOf = (text: string) =>
  text
    .split('\n')
    .slice(0, -1)
    .map((line) => JSON.parse(line));

const example = (name: string, output: string, inputs = [`${name}/events.jsonl`]) => ({
  flow: `${name}/flow.yaml`,
  inputs,
  output,
  expected: `${name}/expected.${output}.jsonl`,
  ordered: name === 'sorted',
});

const EXAMPLES = [
  example('shop', 'sales'),
  example('shop', 'bestSellers'),
  { ...example('shop', 'bestSellers'), flow: 'typed/flow.ts' },
  example('word-count', 'counts', ['word-count/events.csv']),
  example('average-price', 'average'),
  example('top-orders', 'mostValuable'),
  example('top-three-total', 'totals'),
  example('visits', 'visits'),
  example('sorted', 'inOrder'),
  example('join', 'sameDay', ['orders=join/orders.jsonl', 'shipments=join/shipments.jsonl']),
  example('silent-devices', 'alerts'),
  example('unpaid-orders', 'unpaid'),
];

test('every example is run here', () => {
  const folders = readdirSync(cwd).filter((name) => name !== 'README.md' && name !== 'snippets');
  expect(new Set(EXAMPLES.map(({ flow }) => flow.split('/')[0]))).toEqual(new Set(folders));
});

test.each(EXAMPLES)('$flow gives $expected', ({ flow, inputs, output, expected, ordered }) => {
  // With --replay too, which shows that each flow's outOfOrderness covers its events.
  for (const mode of [[], ['--replay']]) {
    const args = [BIN, 'run', flow, ...inputs, '--output', output, ...mode];
    const printed = execFileSync(process.execPath, args, { cwd, encoding: 'utf8' });
    expect(difference(rowsOf(printed), rowsOf(read(expected)), { ordered })).toBeUndefined();
  }
});

test('word counts appear while the socket is still open', async () => {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const address = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  const run = spawn(process.execPath, [BIN, 'run', 'word-count/flow.yaml', '--socket', address], { cwd });
  onTestFinished(() => {
    run.kill();
    server.close();
  });
  let printed = '';
  run.stdout.on('data', (text) => {
    printed += text;
  });
  const [socket] = await once(server, 'connection');
  const lines = read('word-count/events.csv').split(/(?<=\n)/);
  const expected = rowsOf(read('word-count/expected.counts.jsonl'));

  socket.write(lines.slice(0, 5).join(''));
  await vi.waitFor(() => expect(difference(rowsOf(printed), expected.slice(0, 2))).toBeUndefined(), 60_000);
  socket.end(lines.slice(5).join(''));
  expect(await once(run, 'close')).toEqual([0, null]);
  expect(difference(rowsOf(printed), expected)).toBeUndefined();
});
