import type { CsvDialect } from '../decode/csv-layout.ts';
import type { Input } from '../decode/input.ts';
import type { SourcePlan } from '../flow/plan.ts';
import { type Chunks, peek } from './file-chunks.ts';
import { findCsvStart } from './file-csv.ts';
import { CsvExpectation } from './file-csv-header.ts';
import { jsonLinesOf, logEventsOf, reframed } from './file-json.ts';
import { csvBoundary, type Piece, piecesOf } from './file-pieces.ts';
import { textOf } from './file-text.ts';

const CSV_SAMPLE_BYTES = 1024 * 1024;

export interface OpenOptions {
  /** Gives arrival times. The default is the wall clock. */
  clock?: () => number;
  /** The default is the file's name. */
  lane?: string;
  /** Fields that the flow reads without declaring them, so that a CSV header can be matched to them too. */
  fieldsInUse?: string[];
}

interface Opened {
  csv?: CsvDialect;
  /** What a user should know about the way the file is read. */
  warnings: string[];
}

/** Opens a file as the lines that a producer would put into the source's records. */
export async function openLines(
  stream: Chunks,
  source: SourcePlan,
  name: string,
  fieldsInUse: string[] = [],
): Promise<Opened & { firstLine: number; pieces: AsyncIterable<Piece> }> {
  const text = await textOf(stream, source.encoding, name);
  if (source.format !== 'csv') {
    const lines = source.format === 'json' ? await jsonLinesOf(text, name) : reframed(text, name);
    return { warnings: [], firstLine: 1, pieces: piecesOf(lines) };
  }
  const expected = new CsvExpectation(source, fieldsInUse);
  const start = await peek(text, CSV_SAMPLE_BYTES, (head, isAll) => findCsvStart(head, isAll, expected, name));
  const { csv, offset, line, titles } = start.answer;
  const warnings =
    titles > 0 ? [`${name}: the events start at line ${line}; what is above their header was skipped.`] : [];
  return { csv, warnings, firstLine: line, pieces: piecesOf(start.from(offset), csvBoundary(csv)) };
}

/** Opens a file or live stream for the engine. An input's bytes are overwritten once the next is asked for. */
export async function openEvents(
  stream: Chunks,
  source: SourcePlan,
  name: string,
  { clock = Date.now, lane = name, fieldsInUse }: OpenOptions = {},
): Promise<Opened & { inputs: AsyncIterable<Input> }> {
  const { csv, warnings, firstLine, pieces } = await openLines(stream, source, name, fieldsInUse);
  async function* inputs(): AsyncIterable<Input> {
    let line: number | undefined = firstLine;
    let arrival = Number.NEGATIVE_INFINITY;
    for await (const { bytes, end, fault } of source.format === 'cloudwatchLogs' ? logEventsOf(pieces) : pieces) {
      arrival = Math.max(arrival, clock());
      yield { bytes, parts: [{ end, arrival, lane, line, fault }] };
      line = undefined;
    }
  }
  return { csv, warnings, inputs: inputs() };
}
