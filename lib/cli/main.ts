#!/usr/bin/env node
import { readFileSync } from 'node:fs';
import { Command, CommanderError } from 'commander';
import { packagePath } from '../core/package-root.ts';
import { declareClientCommands } from './client-commands.ts';
import { MISUSED, reportFailure } from './failure.ts';
import { declareFlowCommands } from './flow-commands.ts';
import { examples } from './options.ts';
import { note } from './output/terminal.ts';

process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true';
process.stdout.on('error', (error) => process.exit(reportFailure(error)));
// With nobody to read the notes, the work itself is still wanted.
process.stderr.on('error', () => {});

const program = new Command('tidemark')
  .description('Event-time windows on Kinesis, Lambda and DynamoDB.')
  .version(JSON.parse(readFileSync(packagePath('package.json'), 'utf8')).version)
  .enablePositionalOptions()
  .exitOverride()
  .configureOutput({ outputError: (message) => note(message.trimEnd()) })
  .showHelpAfterError('(add --help for usage and examples)')
  .addHelpText(
    'after',
    examples(
      'tidemark init orders.jsonl flow.yaml',
      'tidemark run flow.yaml orders.jsonl',
      'tidemark dev flow.yaml --shards 4     # then, in another terminal:',
      'tidemark send orders.jsonl',
      'tidemark query',
    ),
  );
declareFlowCommands(program.commandsGroup('Work on a flow:'));
declareClientCommands(program.commandsGroup('Use a running flow, in dev or on AWS:'));

program.parseAsync().catch((error: unknown) => {
  process.exitCode = error instanceof CommanderError ? error.exitCode && MISUSED : reportFailure(error);
});
