import type { Command } from 'commander';
import {
  examples,
  formatOption,
  lazily,
  portNumber,
  positiveNumber,
  wholeNumber,
  withStackOptions,
} from './options.ts';

const FLOW = 'a YAML, JSON or TypeScript flow';
const shardCount = wholeNumber(1, 200);

/** The commands that take a flow's file, or make one. */
export function declareFlowCommands(program: Command): void {
  program
    .command('init')
    .description('draft a flow from a sample of events')
    .argument('<sample>', 'a JSON Lines or CSV file, or - for standard input')
    .argument('[flow]', 'the file to write (default: standard output)')
    .addHelpText('after', examples('tidemark init orders.jsonl flow.yaml'))
    .action(lazily(async () => (await import('./commands/init.ts')).initCommand));

  program
    .command('check')
    .description('validate a flow')
    .argument('<flow>', FLOW)
    .addHelpText('after', examples('tidemark check flow.yaml'))
    .action(lazily(async () => (await import('./commands/check.ts')).checkCommand));

  program
    .command('run')
    .description('run a flow on files, standard input or a socket, with no services')
    .argument('<flow>', FLOW)
    .argument('[inputs...]', 'FILE, or SOURCE=FILE for each of several sources; - is standard input')
    .option('--replay', 'advance the watermark after every event, so that events can be late')
    .option('--socket <host:port>', 'read lines from this socket, and print rows as windows close')
    .option('--output <node>', 'the output to print, when the flow has several')
    .option('--late <file>', 'write late events here, as JSON Lines')
    .option('--rejected <file>', 'write rejected events here, as JSON Lines')
    .addOption(formatOption())
    .addHelpText(
      'after',
      examples(
        'tidemark run flow.yaml orders.jsonl',
        'tidemark run flow.yaml orders.jsonl --replay --late late.jsonl',
        'tidemark run flow.yaml orders=orders.jsonl payments=payments.csv --format csv',
        'tail -f orders.jsonl | tidemark run flow.yaml -',
      ),
    )
    .action(lazily(async () => (await import('./commands/run.ts')).runCommand));

  program
    .command('dev')
    .description('run the real functions on embedded Kinesis and DynamoDB until stopped')
    .argument('<flow>', FLOW)
    .option('--shards <n>', 'shards of each new stream (default: 1)', shardCount)
    .option('--dir <dir>', 'keep streams and tables here, and resume from them (default: keep nothing)')
    .option('--kinesis-port <port>', 'default: a free port', portNumber)
    .option('--dynamodb-port <port>', 'default: a free port', portNumber)
    .option('--json', 'print only one line of JSON, with the endpoints and names, when ready')
    .addOption(formatOption(['table', 'jsonl']).conflicts('json'))
    .addHelpText(
      'after',
      examples('tidemark dev flow.yaml --shards 4', 'tidemark dev flow.yaml --dir .tidemark --json'),
    )
    .action(lazily(async () => (await import('./commands/dev.ts')).devCommand));

  const consoleCommand = program
    .command('console')
    .description('edit a flow and watch it run, in the browser')
    .argument('<flow>', `${FLOW}; a missing file starts an empty one`)
    .option('--port <port>', 'default: a free port', portNumber)
    .option('--shards <n>', 'shards of each embedded stream', shardCount)
    .option('--sample <file...>', 'sample events: FILE or SOURCE=FILE')
    .option('--attach', 'watch the running `tidemark dev` of this flow');
  withStackOptions(consoleCommand)
    .addHelpText(
      'after',
      examples('tidemark console flow.yaml --sample orders.jsonl', 'tidemark console flow.yaml --stack Shop'),
    )
    .action(lazily(async () => (await import('./commands/console.ts')).consoleCommand));

  program
    .command('estimate')
    .description('estimate the monthly AWS bill from a sample of events')
    .argument('<flow>', FLOW)
    .argument('[inputs...]', 'FILE, or SOURCE=FILE for each of several sources')
    .requiredOption('--rate <n>', 'events a second; 0 gives the bill of an idle flow', (text) =>
      text === '0' ? 0 : positiveNumber(text),
    )
    .option('--batching-window <seconds>', "default: the construct's", wholeNumber(0, 300))
    .option('--shards <n>', 'default: as many as the rate needs', wholeNumber(1))
    .option('--lines-per-record <n>', 'how many events producers put in one record (default: 1)', wholeNumber(1))
    .option('--json', 'print one JSON object')
    .addHelpText('after', examples('tidemark estimate flow.yaml orders.jsonl --rate 1000'))
    .action(lazily(async () => (await import('./commands/estimate.ts')).estimateCommand));
}
