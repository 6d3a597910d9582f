import { SECOND } from '../../core/time.ts';
import { loadFlow } from '../../flow/load.ts';
import type { Plan } from '../../flow/plan.ts';
import { type Dev, startDev } from '../../local/dev/index.ts';
import type { ResultRow } from '../../protocol/ports.ts';
import type { FireReport } from '../../protocol/reports.ts';
import { reportFailure } from '../failure.ts';
import { interruption } from '../interruption.ts';
import { printStoredRows } from '../output/live-rows.ts';
import { type Format, RowWriter } from '../output/row-writer.ts';
import { counted, note, say } from '../output/terminal.ts';

interface DevOptions {
  shards?: number;
  dir?: string;
  kinesisPort?: number;
  dynamodbPort?: number;
  json?: boolean;
  format?: Format;
}

function banner(plan: Plan, { kinesis, dynamodb, streams, resultsTable }: Dev['ready'], dir?: string): string {
  return [
    `Running "${plan.name}", version ${plan.version}. ${dir ? `Data is kept in ${dir}.` : 'Nothing is kept without --dir.'}`,
    `  Kinesis   ${kinesis}  ${Object.values(streams).join(', ')}`,
    `  DynamoDB  ${dynamodb}  ${resultsTable}`,
    'In another terminal, try `tidemark send FILE`, `tidemark query` or `tidemark status`. Ctrl-C stops.',
  ].join('\n');
}

/** Mentions late and rejected events at most once a second. */
function keptNotes(): (report: FireReport) => void {
  const untold = { late: 0, rejected: 0 };
  let toldAt = 0;
  return (report) => {
    const due = Date.now() - toldAt >= SECOND;
    for (const kind of ['late', 'rejected'] as const) {
      untold[kind] += report[kind];
      if (!due || !untold[kind]) continue;
      note(`Kept ${counted(untold[kind], `${kind} event`)}; \`tidemark ${kind}\` says why.`);
      [untold[kind], toldAt] = [0, Date.now()];
    }
  };
}

export async function devCommand(flowPath: string, { json, format, ...options }: DevOptions): Promise<number> {
  const program = await loadFlow(flowPath);
  const out = json ? undefined : await RowWriter.open(format);
  let printed: Promise<unknown> = Promise.resolve();
  const onRows =
    out &&
    ((rows: ResultRow[]): void => {
      printed = printed.then(() => printStoredRows(out, rows)).catch(reportFailure);
    });
  const dev = await startDev(program, { ...options, announce: true, onRows, onFired: keptNotes(), onProblem: note });
  const interrupted = interruption();
  if (json) say(JSON.stringify(dev.ready));
  else note(banner(program.plan, dev.ready, options.dir));
  await interrupted;
  await dev.stop();
  await printed;
  return 0;
}
