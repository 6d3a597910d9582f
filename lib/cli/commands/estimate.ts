import { loadFlow } from '../../flow/load.ts';
import { ASSUMED } from '../../local/estimate/assumptions.ts';
import { type Estimate, type EstimateOptions, estimate } from '../../local/estimate/estimate.ts';
import { fileChunks } from '../../local/file-chunks.ts';
import { type EventLine, eventLines } from '../../local/file-events.ts';
import { Progress } from '../output/progress.ts';
import { counted, note, say } from '../output/terminal.ts';
import { type SourceFile, sourceFiles } from '../source-files.ts';

const SAMPLE_LIMITS = { events: 100_000, bytes: 50_000_000 };

export async function estimateCommand(
  flowPath: string,
  inputs: string[],
  options: EstimateOptions & { json?: boolean },
): Promise<number> {
  const program = await loadFlow(flowPath);
  const samples = new Map<string, EventLine[]>();
  for (const file of sourceFiles(program.plan, inputs)) {
    samples.set(file.source.name, (samples.get(file.source.name) ?? []).concat(await readSample(file)));
  }
  const progress = new Progress();
  const onProgress = (share: number) => progress.update(() => `Simulating: ${Math.round(share * 100)}%`);
  const result = await estimate(program, samples, { ...options, onProgress }).finally(() => progress.clear());

  const assumptions = assumptionsOf(result);
  if (options.json) say(JSON.stringify({ ...result, assumptions }));
  else say([...billLines(result), '', 'Assumptions', ...assumptions.map((line) => `  ${line}`)].join('\n'));
  for (const warning of warningsOf(result)) note(warning);
  return 0;
}

async function readSample({ source, path }: SourceFile): Promise<EventLine[]> {
  const sample: EventLine[] = [];
  let bytes = 0;
  for await (const events of eventLines(path === '-' ? process.stdin : fileChunks(path), source, path)) {
    for (const event of events) {
      if (sample.length === SAMPLE_LIMITS.events || bytes > SAMPLE_LIMITS.bytes) {
        note(`Using the first ${counted(sample.length, 'event')} of ${path}.`);
        return sample;
      }
      sample.push(event);
      bytes += event.bytes.length;
    }
  }
  return sample;
}

function billLines({ rate, streams, batchingWindow, charges, ...totals }: Estimate): string[] {
  const amount = (value: number, digits: number) =>
    value.toLocaleString('en-US', { minimumFractionDigits: digits, maximumFractionDigits: digits });
  const line = (label: string, dollars: number) => `${label.padEnd(50)}${`$${amount(dollars, 2)}`.padStart(12)}`;
  const services = [...new Set(charges.map(({ service }) => service))].flatMap((service) => {
    const own = charges.filter((charge) => charge.service === service);
    const subtotal = own.reduce((total, { dollars }) => total + dollars, 0);
    const items = own.map(({ item, quantity, dollars }) =>
      line(`${amount(quantity, quantity < 100 && quantity % 1 ? 2 : 0).padStart(15)} ${item}`, dollars),
    );
    return [line(service, subtotal), ...items];
  });
  const shards = streams.map(({ source, shards }) => `${counted(shards, 'shard')} for ${source}`).join(' and ');
  return [
    `A month at ${rate.toLocaleString('en-US', { maximumSignificantDigits: 6 })} events a second, with ${shards} and a batching window of ${batchingWindow} s`,
    '',
    ...services,
    '',
    line('Total', totals.total),
    line('Without Kinesis', totals.processing),
    line("Managed Flink's minimum, also without Kinesis", totals.managedFlinkMinimum),
  ];
}

function assumptionsOf({ rate, metered, linesPerRecord, freshFields }: Estimate): string[] {
  const traffic = [
    `The sample repeats evenly and on time, ${linesPerRecord} to a record, with its keys on every shard. More keys cost more.`,
    ...(freshFields.length ? [`Each repeat has new values of ${freshFields.join(', ')}.`] : []),
    `Shards are filled to at most ${ASSUMED.shardLoad * 100}%. Results are those of one month, and grow unless they expire.`,
  ];
  return [
    `The real handlers ran for ${counted(metered.minutes, 'simulated minute')}, with default settings. Nothing was measured on AWS.`,
    ...(rate > 0 ? traffic : []),
    `A call takes ${ASSUMED.dynamodbMs} ms to DynamoDB, ${ASSUMED.kinesisMs} ms to Kinesis or ${ASSUMED.invokeMs} ms to Lambda, and ${ASSUMED.sdkCpuMs} ms of processor time.`,
    "A whole Lambda core is as fast as one of this machine's; a function gets the share that its memory buys.",
    'Prices are those of us-east-1, before free tiers. Your queries, notifications and cold starts are left out.',
  ];
}

function warningsOf({ streams, metered }: Estimate): string[] {
  const warnings = streams
    .filter(({ shards, shardsNeeded }) => shards < shardsNeeded)
    .map(({ source, shardsNeeded }) => `At this rate, "${source}" needs ${counted(shardsNeeded, 'shard')}.`);
  if (metered.rejected) {
    const share = `${counted(metered.rejected, 'event')} of ${metered.events} were rejected`;
    warnings.push(`${share}, and the bill includes keeping them. \`tidemark run --rejected FILE\` shows why.`);
  }
  return warnings;
}
