import { spawnSync } from 'node:child_process';
import { closeSync, openSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { packagePath } from '../../dist/lib/core/package-root.js';
import { scratch } from './files.mjs';

export const TIDEMARK = [process.execPath, packagePath('dist', 'cli', 'tidemark.js')];

/** Only Linux can pin a process. Elsewhere both sides get every core. */
export function onOneCore(command) {
  if (process.platform !== 'linux') return command;
  const [, core] = /Cpus_allowed_list:\s*(\d+)/.exec(readFileSync('/proc/self/status', 'utf8'));
  return ['taskset', '-c', core, ...command];
}

/** Runs a whole process. `output` is a file with what it printed, until the next call. */
export function runProcess([program, ...args], env = {}) {
  const output = join(scratch, 'output');
  const file = openSync(output, 'w');
  const options = { stdio: ['ignore', file, 'pipe'], encoding: 'utf8', maxBuffer: 2 ** 28 };
  const start = performance.now();
  const run = spawnSync(program, args, { ...options, env: { ...process.env, ...env } });
  const ms = performance.now() - start;
  closeSync(file);
  if (run.status !== 0) throw new Error(`${program} ${args.join(' ')}: ${run.error ?? run.stderr.slice(0, 3000)}`);
  return { ms, output };
}

export function bestProcess(command, runs) {
  return Array.from({ length: runs }, () => runProcess(command)).reduce((best, run) => (run.ms < best.ms ? run : best));
}

export async function elapsedMs(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

export const quantile = (values, at) => values.toSorted((a, b) => a - b)[Math.ceil(at * values.length) - 1];
export const median = (values) => quantile(values, 0.5);

export const count = (n) => Math.round(n).toLocaleString('en-US');
export const rate = (events, ms) => `${(events / ms / 1000).toFixed(2)} M events/s`;

/** A figure beside its target. A miss is printed, and only wrong rows fail a run. */
export function judged(value, unit, { atLeast, atMost }) {
  const isMet = atLeast === undefined ? value <= atMost : value >= atLeast;
  const target = atLeast === undefined ? `at most ${atMost}` : `at least ${atLeast}`;
  return `${value.toFixed(2)} ${unit} (${target}: ${isMet ? 'met' : 'MISSED'})`;
}

/** Calls an exported function in a process of its own, on one core, and returns its result. */
export function inOwnProcess(moduleUrl, name, args, nodeOptions = []) {
  const code = `const [url, name, args] = process.argv.slice(1);
    console.log(JSON.stringify(await (await import(url))[name](...JSON.parse(args))));`;
  const command = [process.execPath, ...nodeOptions, '--input-type=module', '-e', code];
  const { output } = runProcess(onOneCore([...command, moduleUrl, name, JSON.stringify(args)]));
  return JSON.parse(readFileSync(output, 'utf8').trim().split('\n').at(-1));
}

/** This process's peak memory. On Linux, `maxRSS` would start from that of the process which started it. */
export function peakMb() {
  if (process.platform !== 'linux') return process.resourceUsage().maxRSS / 1024;
  return /VmHWM:\s*(\d+)/.exec(readFileSync('/proc/self/status', 'utf8'))[1] / 1024;
}
