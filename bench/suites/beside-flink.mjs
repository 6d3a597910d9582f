import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { cachePath, flowFile, inputFile, scratch } from '../support/files.mjs';
import { bestProcess, count, judged, onOneCore, rate, runProcess, TIDEMARK } from '../support/measure.mjs';
import { checkRows, readRows } from '../support/rows.mjs';
import { ADDED } from '../workloads/added.mjs';
import { BASE } from '../workloads/base.mjs';

const peer = (name) => fileURLToPath(new URL(`../peers/${name}`, import.meta.url));

const STREAMING_MODES = [
  { 'table.optimizer.agg-phase-strategy': 'ONE_PHASE' },
  { 'table.optimizer.agg-phase-strategy': 'AUTO' },
];
const BATCH_MODE = { 'execution.runtime-mode': 'BATCH' };

/** Flink's rows, and its best warm run over its modes, without start-up, planning or output. */
function flink(name, { columns, format, views = [], sql, config, streamingOnly }, input, reuse) {
  const reader = format === 'csv' ? "'format'='csv'" : "'format'='json', 'json.timestamp-format.standard'='ISO-8601'";
  const table = `CREATE TABLE e (${columns}, WATERMARK FOR t AS t - INTERVAL '5' SECOND)
    WITH ('connector'='filesystem', 'path'='${input.replaceAll("'", "''")}', ${reader})`;
  const setup = [table, ...views];
  const [rowsFile, timeFile] = ['jsonl', 'ms'].map((kind) => cachePath(`flink-${name}`, [setup, sql, config], kind));
  if (!(reuse && existsSync(timeFile))) {
    const insert = `CREATE TABLE sink WITH ('connector'='blackhole') AS ${sql}`;
    const timed = [...STREAMING_MODES, ...(streamingOnly ? [] : [BATCH_MODE])].flatMap((mode) =>
      Array(2).fill({ kind: 'time', name, setup, sql: insert, config: { ...config, ...mode } }),
    );
    const jobs = join(scratch, 'jobs.json');
    writeFileSync(jobs, JSON.stringify([{ kind: 'select', setup, sql, config, out: rowsFile }, ...timed]));
    const printed = readFileSync(runProcess(onOneCore([peer('flink'), jobs])).output, 'utf8');
    writeFileSync(timeFile, String(Math.min(...printed.match(/^\{.*/gm).map((line) => JSON.parse(line).ms))));
  }
  return { rows: readRows(rowsFile), ms: Number(readFileSync(timeFile, 'utf8')) };
}

/** Our time is the best of three whole processes, start-up and output included. */
function* compare(name, workload, atLeast, options) {
  const events = Math.ceil(options.events * (workload.share ?? 1));
  const input = inputFile(workload, events);
  const theirs = flink(name, workload, input, options.ownOnly);
  const own = bestProcess(onOneCore([...TIDEMARK, 'run', flowFile(name, workload.nodes), input]), 3);
  const rows = checkRows(readRows(own.output), theirs.rows, workload);
  const ratio = judged(theirs.ms / own.ms, options.ownOnly ? "times Flink's stored time" : 'times Flink', { atLeast });
  yield `${ratio}; ${rate(events, own.ms)}, Flink ${rate(events, theirs.ms)}, ${count(rows)} equal rows`;
  if (options.duckdb && name in BASE) {
    const duck = bestProcess(onOneCore([peer('duckdb'), name, input]), 3);
    checkRows(readRows(duck.output), theirs.rows);
    yield `DuckDB ${(theirs.ms / duck.ms).toFixed(2)} times Flink; ${rate(events, duck.ms)}`;
  }
}

const benchmarks = (workloads, atLeast) =>
  Object.fromEntries(
    Object.entries(workloads).map(([name, workload]) => [name, (options) => compare(name, workload, atLeast, options)]),
  );

export const base = benchmarks(BASE, 4);
export const added = benchmarks(ADDED, 3);
