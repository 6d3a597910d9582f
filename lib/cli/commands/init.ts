import { isUtf8 } from 'node:buffer';
import { existsSync, writeFileSync } from 'node:fs';
import { basename } from 'node:path';
import { fileChunks } from '../../local/file-chunks.ts';
import { note, say } from '../output/terminal.ts';
import { UsageError } from '../usage-error.ts';
import { draftFlow } from './init-draft.ts';
import { readSample } from './init-sample.ts';
import { guessTime } from './init-time.ts';

const LONGEST_NAME = 30;
const YAML_FILE = /\.ya?ml$/i;

function flowName(samplePath: string): string {
  const words = basename(samplePath)
    .split('.')[0]
    .toLowerCase()
    .match(/[a-z][a-z\d]*/g);
  return words?.join('-').slice(0, LONGEST_NAME).replace(/-$/, '') ?? 'events';
}

function shellWord(path: string): string {
  return /^[\w./-]+$/.test(path) ? path : `'${path.replaceAll("'", `'\\''`)}'`;
}

export async function initCommand(samplePath: string, flowPath: string | undefined): Promise<number> {
  if (YAML_FILE.test(samplePath)) {
    throw new UsageError(
      `Name a sample of events first, then the flow to write: tidemark init EVENTS ${shellWord(samplePath)}`,
    );
  }
  if (flowPath !== undefined && existsSync(flowPath)) {
    throw new UsageError(
      `${flowPath} exists, and init never overwrites a file. Name another, or none to print the draft.`,
    );
  }
  if (flowPath !== undefined && !YAML_FILE.test(flowPath)) {
    throw new UsageError(`The draft is YAML with comments, so ${flowPath} should end in .yaml.`);
  }
  const sample = await (samplePath === '-'
    ? readSample(process.stdin, 'standard input')
    : readSample(fileChunks(samplePath), samplePath));
  const time = guessTime(sample);
  const draft = draftFlow(flowName(samplePath), sample, time);
  if (flowPath === undefined) {
    say(draft.trimEnd());
  } else {
    writeFileSync(flowPath, draft, { flag: 'wx' });
    note(`Wrote ${flowPath}. Try it with: tidemark run ${shellWord(flowPath)} ${shellWord(samplePath)}`);
  }
  if (sample.unreadable) {
    const { line, bytes } = sample.unreadable;
    const advice = isUtf8(bytes) ? '`tidemark run` says why' : "it is not UTF-8, so set the source's `encoding`";
    note(`warning: the draft leaves out what cannot be read, first at line ${line}; ${advice}.`);
  }
  if (time?.isDayOnly) note('warning: the time field has dates with no time of day, so the draft has daily windows.');
  if (!time) note('warning: no field looks like a time, so the draft uses ingestion time.');
  if (time?.otherFormat)
    note('warning: the dates fit both day first and month first. The draft has day first; check its `format`.');
  return 0;
}
