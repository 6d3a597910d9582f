import { setImmediate as otherWork } from 'node:timers/promises';
import { TidemarkError } from '../core/errors.ts';
import { isRow, type Row } from '../core/values.ts';
import { inspectFlow } from '../flow/compile.ts';
import { type SourcePlan, sourcesOf } from '../flow/plan.ts';
import type { Chunks } from '../local/file-chunks.ts';
import { type EventLine, EventReader } from '../local/file-events.ts';
import { openLines } from '../local/file-input.ts';
import { asObject, type JsonObject, renamedKey, sourceNames } from './json-data.ts';

export const SAMPLE_BYTES = 32 * 2 ** 20;
const CHUNK_BYTES = 64 * 1024;
const EVENTS_SEARCHED_FOR_FIELDS = 200;
const MOST_FIELDS = 500;
const DEEPEST_FIELD = 4;

export interface Sample {
  name: string;
  bytes: Buffer;
}

/** The server answers other requests between the chunks. */
export async function* chunksOf({ bytes }: Sample): Chunks {
  for (let at = 0; at < bytes.length; at += CHUNK_BYTES) {
    await otherWork();
    yield bytes.subarray(at, at + CHUNK_BYTES);
  }
}

function pathsIn(row: Row, depth = 1): string[] {
  return Object.entries(row).flatMap(([name, value]) =>
    isRow(value) && depth < DEEPEST_FIELD ? pathsIn(value, depth + 1).map((path) => `${name}.${path}`) : name,
  );
}

/** A source's time field is picked from its sample, so the sample must be readable before the source is valid. */
function readingPlan({ format, encoding, delimiter, decimalMark }: JsonObject): SourcePlan | undefined {
  const source = { type: 'source', time: 'ingestion', format, encoding, delimiter, decimalMark };
  const { plan } = inspectFlow({ name: 'sample', nodes: { source } });
  return plan && sourcesOf(plan)[0];
}

/** The names and dotted paths in a sample's first events. */
export async function fieldsIn(sample: Sample, settings: JsonObject): Promise<string[]> {
  const source = readingPlan(settings);
  if (!source) return [];
  const events: EventLine[] = [];
  try {
    const { csv, pieces } = await openLines(chunksOf(sample), source, sample.name);
    const reader = new EventReader(source, csv);
    for await (const piece of pieces) {
      events.push(...reader.read(piece).slice(0, EVENTS_SEARCHED_FOR_FIELDS));
      if (events.length >= EVENTS_SEARCHED_FOR_FIELDS) break;
    }
  } catch (error) {
    // The preview says why the sample cannot be read.
    if (!(error instanceof TidemarkError)) throw error;
  }
  return [...new Set(events.flatMap((event) => pathsIn(event.row() ?? {})))].slice(0, MOST_FIELDS);
}

/** Sample events by source, held in memory only. */
export class Samples {
  /** Rises with every new sample. */
  version = 0;
  private readonly bySource = new Map<string, Sample>();
  private nodes: JsonObject = {};

  /** `spare` goes to the first source that has none, once there is one. */
  constructor(private spare?: Sample) {}

  of(source: string): Sample | undefined {
    return this.bySource.get(source);
  }

  set(source: string, sample: Sample): void {
    this.bySource.set(source, sample);
    this.version++;
  }

  /** A sample stays with its source through a rename. */
  follow(definition: JsonObject): void {
    const renamed = renamedKey(this.nodes, asObject(definition.nodes));
    this.nodes = asObject(definition.nodes);
    const moved = renamed && this.bySource.get(renamed[0]);
    if (moved) {
      this.bySource.delete(renamed[0]);
      this.set(renamed[1], moved);
    }
    const wanting = sourceNames(definition).find((source) => !this.bySource.has(source));
    if (wanting === undefined || !this.spare) return;
    this.set(wanting, this.spare);
    this.spare = undefined;
  }
}
