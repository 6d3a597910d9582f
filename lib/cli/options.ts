import { type Command, InvalidArgumentError, Option } from 'commander';

export function wholeNumber(least: number, most = Number.MAX_SAFE_INTEGER): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    const range = most === Number.MAX_SAFE_INTEGER ? `of at least ${least}` : `from ${least} to ${most}`;
    throw new InvalidArgumentError(`Give a whole number ${range}.`);
  };
}

export const portNumber = wholeNumber(0, 65_535);

export function positiveNumber(text: string): number {
  if (Number(text) > 0 && Number.isFinite(Number(text))) return Number(text);
  throw new InvalidArgumentError('Give a number above 0.');
}

export function repeated(text: string, earlier: string[] = []): string[] {
  return [...earlier, text];
}

export function formatOption(formats = ['table', 'jsonl', 'csv']): Option {
  return new Option('--format <format>', 'how to print (default: table on a terminal, otherwise jsonl)').choices(
    formats,
  );
}

export function withStackOptions(command: Command): Command {
  return command
    .option('--stack <name>', 'use this deployed CloudFormation stack')
    .option('--profile <name>', 'the AWS profile, with --stack')
    .option('--region <region>', 'the AWS region, with --stack');
}

export function examples(...lines: string[]): string {
  return `\nExamples:\n${lines.map((line) => `  ${line}`).join('\n')}`;
}

/** A command's code is loaded only when it runs, and returns the exit code. */
export function lazily<Arguments extends unknown[]>(
  load: () => Promise<(...args: Arguments) => Promise<number>>,
): (...args: unknown[]) => Promise<void> {
  return async (...args) => {
    const command = await load();
    process.exitCode = await command(...(args.slice(0, -1) as Arguments));
  };
}
