import { createHash } from 'node:crypto';
import { appendFileSync, existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { join } from 'node:path';

const LINES_PER_WRITE = 50_000;
const cache = join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'tidemark-bench', 'files');
mkdirSync(cache, { recursive: true });

export const scratch = mkdtempSync(join(tmpdir(), 'tidemark-bench-'));
process.on('exit', () => rmSync(scratch, { recursive: true }));

/** A path in the cache that changes when `dependsOn` does. */
export function cachePath(name, dependsOn, extension) {
  const hash = createHash('sha256').update(JSON.stringify(dependsOn)).digest('hex').slice(0, 10);
  return join(cache, `${name}-${hash}.${extension}`);
}

/** The same lines on every run, in batches. */
export function* generate(line, events) {
  let state = 1;
  const random = () => {
    state = (state * 48271) % 2147483647;
    return state / 2147483647;
  };
  for (let from = 0; from < events; from += LINES_PER_WRITE) {
    const lines = [];
    for (let i = from; i < Math.min(events, from + LINES_PER_WRITE); i++) lines.push(line(i, random, lines));
    yield lines;
  }
}

export function inputFile({ line, format = 'jsonl' }, events) {
  const file = cachePath(`${line.name}-${events}`, [...generate(line, 1000)], format);
  if (!existsSync(file)) {
    const draft = `${file}.${process.pid}`;
    for (const lines of generate(line, events)) appendFileSync(draft, `${lines.join('\n')}\n`);
    renameSync(draft, file);
  }
  return file;
}

export function flowFile(name, nodes) {
  const file = join(scratch, `${name}.json`);
  writeFileSync(file, JSON.stringify({ name, nodes }));
  return file;
}
