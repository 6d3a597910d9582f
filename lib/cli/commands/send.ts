import { access } from 'node:fs/promises';
import type { SendSummary } from '../../client/send.ts';
import { SECOND } from '../../core/time.ts';
import { fileChunks } from '../../local/file-chunks.ts';
import { eventLines } from '../../local/file-events.ts';
import { Progress } from '../output/progress.ts';
import { counted, note } from '../output/terminal.ts';
import { type SourceFile, sourceFiles } from '../source-files.ts';
import { type TargetOptions, withClient } from '../target.ts';
import { UsageError } from '../usage-error.ts';

interface SendOptions extends TargetOptions {
  key?: string;
  partitionKey?: string;
  rate?: number;
}

const nameOf = ({ path }: SourceFile): string => (path === '-' ? 'standard input' : path);

function summaryOf(
  file: SourceFile,
  { events, records, retries, withoutKey }: SendSummary,
  ms: number,
  key?: string,
): string {
  const lines = [
    `Sent ${counted(events, 'event')} from ${nameOf(file)} to "${file.source.name}" in ${counted(records, 'record')}, ` +
      `in ${(ms / SECOND).toFixed(1)} s.`,
  ];
  if (retries) lines.push(`Kinesis asked for a record again ${counted(retries, 'time')}; more shards would be faster.`);
  if (withoutKey) lines.push(`${counted(withoutKey, 'event')} had no field "${key}", and went to any shard.`);
  return lines.join('\n');
}

export function sendCommand(inputs: string[], options: SendOptions): Promise<number> {
  if (!inputs.length && process.stdin.isTTY) throw new UsageError('Name a file of events, or - to type them.');
  const key = options.key ?? options.partitionKey;
  return withClient(options, async (client) => {
    const files = sourceFiles(client.deployment.plan, inputs.length ? inputs : ['-']);
    // A mistyped name must not leave the other files sent, since sending them again would count them twice.
    for (const { path } of files) if (path !== '-') await access(path);
    const progress = new Progress();
    const sent = new Map<SourceFile, number>();

    async function sendFile(file: SourceFile): Promise<void> {
      const startedAt = performance.now();
      const chunks = file.path === '-' ? process.stdin : fileChunks(file.path);
      const onProgress = ({ events }: SendSummary): void => {
        sent.set(file, events);
        progress.update(() =>
          [...sent].map(([one, count]) => `${nameOf(one)}: ${counted(count, 'event')} sent`).join(', '),
        );
      };
      const summary = await client
        .sendLines(eventLines(chunks, file.source, nameOf(file)), {
          source: file.source.name,
          key,
          rate: options.rate,
          onProgress,
        })
        .finally(() => {
          progress.clear();
          if (file.path === '-') process.stdin.destroy();
        });
      sent.delete(file);
      note(summaryOf(file, summary, performance.now() - startedAt, key));
    }

    // Sources go side by side, as their producers would; the files of one source go in turn.
    const bySource = [...new Set(files.map(({ source }) => source))].map(async (source) => {
      for (const file of files) if (file.source === source) await sendFile(file);
    });
    await Promise.allSettled(bySource);
    await Promise.all(bySource);
  });
}
