import { type Command, Option } from 'commander';
import { examples, formatOption, lazily, positiveNumber, repeated, wholeNumber, withStackOptions } from './options.ts';

const TIME = 'ISO 8601, epoch milliseconds, or how long ago, such as 15m';

function withTarget(command: Command): Command {
  command.optionsGroup('Target (default: the running `tidemark dev`):');
  withStackOptions(command)
    .addOption(new Option('--dev <url>', 'use the `tidemark dev` with this DynamoDB endpoint').conflicts('stack'))
    .option('--flow <name>', 'the flow, when the stack has several or several devs are running');
  return command.optionsGroup('Options:');
}

function versionOption(): Option {
  return new Option('--flow-version <n>', 'read an earlier version of the flow').argParser(wholeNumber(1));
}

function declareKept(program: Command, kind: 'late' | 'rejected', description: string): Command {
  return withTarget(program.command(kind).description(description))
    .option('--from <time>', `kept at or after this time: ${TIME}`)
    .option('--to <time>', 'kept before this time')
    .option('--limit <n>', 'at most this many events', wholeNumber(1))
    .option('--newest-first', 'reverse the order')
    .addOption(versionOption())
    .addOption(formatOption())
    .addHelpText('after', examples(`tidemark ${kind} --from 1h`, `tidemark ${kind} --stack Shop > ${kind}.jsonl`));
}

/** The commands that talk to a running flow. */
export function declareClientCommands(program: Command): void {
  withTarget(program.command('send').description('send events to a running flow'))
    .argument('[inputs...]', 'FILE, or SOURCE=FILE for each of several sources (default: standard input)')
    .option('--key <field>', 'keep events with the same value of this field on one shard (default: spread them)')
    .option('--partition-key <field>', 'the same as --key')
    .option('--rate <n>', 'at most this many events a second, for each input', positiveNumber)
    .addHelpText(
      'after',
      examples(
        'tidemark send orders.jsonl --key customer',
        'tidemark send orders=orders.jsonl payments=payments.csv --rate 100',
        'tail -f orders.jsonl | tidemark send --stack Shop',
      ),
    )
    .action(lazily(async () => (await import('./commands/send.ts')).sendCommand));

  withTarget(program.command('query').description("print a running flow's rows"))
    .argument('[output]', 'the output node, when the flow has several')
    .option('--output <node>', 'the same as the argument')
    .option('--from <time>', `rows whose window ends after this time: ${TIME}`)
    .option('--to <time>', 'rows whose window ends at or before this time')
    .option('--group <field=value>', 'one group; repeat for each groupBy field', repeated)
    .option('--limit <n>', 'at most this many rows', wholeNumber(1))
    .option('--newest-first', 'reverse the order')
    .addOption(
      new Option('--latest', 'only the newest window that has ended').conflicts(['from', 'to', 'limit', 'newestFirst']),
    )
    .addOption(
      new Option('--follow', 'go on printing new and changed rows').conflicts(['latest', 'newestFirst', 'to', 'limit']),
    )
    .option('--meta', 'print { firedBy, partial, row } instead of the bare row')
    .addOption(versionOption())
    .addOption(formatOption())
    .addHelpText(
      'after',
      examples(
        'tidemark query',
        'tidemark query sales --from 24h --group product=desk',
        'tidemark query sales --latest --stack Shop --format csv',
        'tidemark query --follow',
      ),
    )
    .action(lazily(async () => (await import('./commands/query.ts')).queryCommand));

  withTarget(program.command('status').description('show the watermark, and what holds it back'))
    .option('--json', 'print one JSON object')
    .addOption(versionOption())
    .addHelpText('after', examples('tidemark status', 'tidemark status --stack Shop --region eu-west-1 --json'))
    .action(lazily(async () => (await import('./commands/status.ts')).statusCommand));

  declareKept(program, 'late', 'print the events that missed a window').action(
    lazily(async () => (await import('./commands/kept.ts')).lateCommand),
  );
  declareKept(program, 'rejected', 'print the events that could not be read').action(
    lazily(async () => (await import('./commands/kept.ts')).rejectedCommand),
  );
}
