import type { Row } from '../core/values.ts';
import type { KeptEvent } from '../engine/items.ts';
import { outputsOf, type Program } from '../flow/plan.ts';
import type { Chunks } from './file-chunks.ts';
import { runFlow } from './run.ts';

const UTF8_BOM = '\ufeff';

export interface TextRun {
  /** The final rows of each output. */
  rows: Record<string, Row[]>;
  kept: KeptEvent[];
  warnings: string[];
}

/** The mark keeps text that is already decoded from being read in the source's `encoding`. */
async function* chunksOf(content: string | Uint8Array): Chunks {
  if (typeof content !== 'string') yield content;
  else yield Buffer.from(content.startsWith(UTF8_BOM) ? content : UTF8_BOM + content);
}

/** Runs a flow on the contents of one file for each source. Throws an InputError if one cannot be read. */
export async function runOnText(
  program: Program,
  texts: Record<string, string | Uint8Array>,
  { replay = false }: { replay?: boolean } = {},
): Promise<TextRun> {
  const inputs = Object.entries(texts).map(([source, text]) => ({ source, name: source, stream: chunksOf(text) }));
  const rows = Object.fromEntries(outputsOf(program.plan).map(({ name }): [string, Row[]] => [name, []]));
  const run: TextRun = { rows, kept: [], warnings: [] };
  for await (const event of runFlow(program, inputs, replay ? 'replay' : 'complete')) {
    if (event.type === 'rows') for (const item of event.items) rows[event.output].push(item.row);
    if (event.type === 'kept')
      for (const kept of event.events) run.kept.push({ ...kept, bytes: Buffer.from(kept.bytes) });
    if (event.type === 'warning') run.warnings.push(event.message);
  }
  return run;
}
