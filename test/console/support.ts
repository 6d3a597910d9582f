import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { onTestFinished } from 'vitest';
import { FlowFile } from '../../lib/console/flow-file.ts';
import { Samples } from '../../lib/console/samples.ts';
import { startConsole } from '../../lib/console/server.ts';
import { packagePath } from '../../lib/core/package-root.ts';

export const CLI = packagePath('dist', 'cli', 'tidemark.js');
export const PATIENTLY = { timeout: 60_000, interval: 100 };

export const SHOP = `# Sales by the hour.
name: shop
nodes:
  orders:
    type: source
    time: { field: ts, outOfOrderness: 5m }
    idle: { after: 2s }
  sales:
    type: aggregate
    from: orders
    window: { type: tumbling, size: 1h } # on the hour
    groupBy: [product]
    aggregates: { total: { sum: price } }
`;

const order = (time, product, price) => JSON.stringify({ ts: `2026-03-02T${time}:00Z`, product, price });

export const ORDERS = [
  order('09:05', 'desk', 240),
  order('09:20', 'lamp', 30),
  order('09:18', 'chair', 120),
  order('09:40', 'mug', 8),
  order('09:55', 'chair', 130),
  order('10:02', 'lamp', 35),
  order('09:59', 'lamp', 31),
  order('10:30', 'mug', 9),
  order('10:45', 'rug', 80),
  order('10:50', 'desk', 7),
  order('11:20', 'desk', 300),
  order('11:21', 'desk', 10),
  order('11:22', 'mug', 9),
].join('\n');

export function folderWith(files = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'tidemark-console-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content);
  return folder;
}

/** A console in this process, on the first of the files or on a missing one. */
export async function serve(files = {}, { target = { kind: 'embedded', name: 'Dev', shards: 2 }, path } = {}) {
  const folder = folderWith(files);
  path ??= join(folder, Object.keys(files)[0] ?? 'flow.yaml');
  const { url, close } = await startConsole({ file: new FlowFile(path), samples: new Samples(), target });
  onTestFinished(close);
  const call = async (name, init) => {
    const response = await fetch(`${url}api/${name}`, init);
    return { status: response.status, ...(await response.json()) };
  };
  const post = (name, body = {}) =>
    call(name, { method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify(body) });
  return {
    url,
    folder,
    path,
    get: call,
    post,
    text: () => readFileSync(path, 'utf8'),
    sample: (source, body) =>
      call(`sample?source=${source}&name=sample`, {
        method: 'POST',
        headers: { 'content-type': 'application/octet-stream' },
        body,
      }),
    async edit(change, gesture = crypto.randomUUID()) {
      const { revision, definition } = await call('flow');
      change(definition);
      return post('flow', { revision, definition, gesture });
    },
  };
}

/** Starts a command that runs until stopped, and waits for its first line. */
export async function startCommand(args, folder) {
  const env = { ...process.env, TIDEMARK_HOME: join(folder, '.home') };
  const child = spawn(process.execPath, [CLI, ...args], { cwd: folder, env });
  let errors = '';
  child.stderr.on('data', (chunk) => {
    errors += chunk;
  });
  const exited = once(child, 'close');
  const stop = async () => {
    child.kill('SIGTERM');
    return (await exited)[0];
  };
  onTestFinished(stop);
  for await (const line of createInterface(child.stdout)) return { line, stop };
  await exited;
  throw new Error(errors);
}
