import type { Client } from '../../client/client.ts';
import type { Query, Result } from '../../client/queries.ts';
import { parseJson } from '../../core/json.ts';
import type { Row, Value } from '../../core/values.ts';
import { sourcesOf } from '../../flow/plan.ts';
import { labelled } from '../output/labelled.ts';
import { type Format, RowWriter } from '../output/row-writer.ts';
import { note } from '../output/terminal.ts';
import { type RangeOptions, rangeOf } from '../range-options.ts';
import { type TargetOptions, withClient } from '../target.ts';
import { UsageError } from '../usage-error.ts';

interface QueryOptions extends TargetOptions, RangeOptions {
  output?: string;
  group?: string[];
  latest?: boolean;
  follow?: boolean;
  meta?: boolean;
  format?: Format;
}

/** A shell cannot tell the number 7 from the text "7", so a value that is JSON has two readings. */
function readings(text: string, isText: boolean): Value[] {
  try {
    return isText ? [text, parseJson(text)] : [parseJson(text), text];
  } catch {
    return [text];
  }
}

/** The first reading of the `--group` options that has any row. */
async function groupOf(client: Client, { output, version }: Query, pairs: string[]): Promise<Row> {
  const declared = sourcesOf(client.deployment.plan).flatMap(({ fields }) => fields);
  let groups: Row[] = [{}];
  for (const pair of pairs) {
    const at = pair.indexOf('=');
    if (at < 1) throw new UsageError(`--group takes FIELD=VALUE, not "${pair}".`);
    const field = pair.slice(0, at);
    if (Object.hasOwn(groups[0], field)) throw new UsageError(`--group names "${field}" twice; it picks one group.`);
    const isText = declared.some(([name, type]) => name === field && type === 'string');
    const values = readings(pair.slice(at + 1), isText);
    groups = groups.flatMap((group) => values.map((value) => ({ ...group, [field]: value })));
  }
  for (const group of groups.length > 1 ? groups : []) {
    if (!(await client.query({ output, version, group, limit: 1 }).next()).done) return group;
  }
  return groups[0];
}

export function queryCommand(output: string | undefined, options: QueryOptions): Promise<number> {
  const query: Query = { ...rangeOf(options), output: output ?? options.output };
  return withClient(options, async (client) => {
    if (options.group) query.group = await groupOf(client, query, options.group);
    const out = await RowWriter.open(options.format);
    const shown = ({ row, firedBy, partial }: Result): Row => {
      if (options.meta) return labelled(out.format, { firedBy, partial }, row);
      return out.format === 'table'
        ? labelled('table', { firedBy: partial ? `${firedBy}, partial` : firedBy }, row)
        : row;
    };
    if (options.follow) {
      for await (const results of client.follow(query)) {
        await out.write(results.map(shown));
        await out.flush();
      }
      return;
    }
    let found = false;
    for await (const result of options.latest ? await client.latest(query) : client.query(query)) {
      found = true;
      await out.write([shown(result)]);
    }
    await out.flush();
    if (!found && out.format === 'table') note('No rows. `tidemark status` shows how far the flow has got.');
  });
}
