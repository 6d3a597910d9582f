import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { vi } from 'vitest';
import { packagePath } from '../../lib/core/package-root.ts';

export const eventually = <T>(check: () => T | Promise<T>) => vi.waitFor(check, { timeout: 60_000, interval: 50 });

export async function collect<T>(items: AsyncIterable<T>) {
  const all: T[] = [];
  for await (const item of items) all.push(item);
  return all;
}

export const jsonLines = (events: object[]) => events.map((event) => `${JSON.stringify(event)}\n`).join('');

/** A folder in which to run the built command line, which sees only the devs started there. */
export class Workspace {
  readonly dir = mkdtempSync(join(tmpdir(), 'tidemark-test-'));
  private readonly running = new Set<ReturnType<Workspace['start']>>();

  write(name: string, content: string | Uint8Array | object) {
    const raw = typeof content === 'string' || content instanceof Uint8Array;
    writeFileSync(join(this.dir, name), raw ? content : JSON.stringify(content));
    return name;
  }

  start(args: string[], env: object = {}) {
    const child = spawn(process.execPath, [packagePath('dist', 'cli', 'tidemark.js'), ...args], {
      cwd: this.dir,
      env: {
        ...process.env,
        AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: undefined,
        TIDEMARK_HOME: this.dir,
        ...env,
      },
    });
    const output = { stdout: '', stderr: '' };
    for (const name of ['stdout', 'stderr'] as const) {
      child[name].setEncoding('utf8').on('data', (text) => {
        output[name] += text;
      });
    }
    const ended = once(child, 'close').then(([code]) => ({ code: code as number | null, ...output }));
    const kill = (signal: NodeJS.Signals = 'SIGKILL') => {
      child.kill(signal);
      return ended;
    };
    const started = { child, output, ended, kill };
    this.running.add(started);
    return started;
  }

  run(args: string[], input = '', env: object = {}) {
    const { child, ended } = this.start(args, env);
    child.stdin.on('error', () => {}).end(input);
    return ended;
  }

  async dev(...args: string[]) {
    const started = this.start(['dev', ...args, '--json']);
    await Promise.race([
      once(started.child.stdout, 'data'),
      started.ended.then(({ stderr }) => Promise.reject(new Error(`dev ended: ${stderr}`))),
    ]);
    return { ...started, ready: JSON.parse(started.output.stdout) };
  }

  async remove() {
    await Promise.all([...this.running].map(({ kill }) => kill()));
    rmSync(this.dir, { recursive: true });
  }
}
