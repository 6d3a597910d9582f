import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { afterAll, expect, test } from 'vitest';
import manifest from '../../package.json' with { type: 'json' };
import { totalsFlow } from '../client/flows.ts';
import { jsonLines, Workspace } from './tidemark.ts';

const work = new Workspace();
afterAll(() => work.remove());
work.write('flow.json', totalsFlow());
work.write('bad.json', totalsFlow({ totals: { window: { type: 'tumbling', size: '\x1b[2Jsoon' } } }));

test('--version prints the version of the package', async () => {
  expect(await work.run(['--version'])).toEqual({ code: 0, stdout: `${manifest.version}\n`, stderr: '' });
});

test('every command has help with an example of itself', async () => {
  const { stdout } = await work.run(['--help']);
  for (const command of 'init check run dev console estimate send query status late rejected'.split(' ')) {
    expect(stdout).toContain(`\n  ${command} `);
    const help = await work.run([command, '--help']);
    expect(help.code).toBe(0);
    expect(help.stdout).toContain(`Examples:\n  tidemark ${command}`);
  }
});

test('check accepts a valid flow', async () => {
  const stdout = 'flow.json is valid: flow "test", version 1, 2 nodes, output totals.\n';
  expect(await work.run(['check', 'flow.json'])).toEqual({ code: 0, stdout, stderr: '' });
});

test.each([
  ['check bad.json', /totals.*window\.size/s],
  ['check missing.yaml', /missing\.yaml/],
  ['run events.jsonl flow.json', /events\.jsonl: is a file of events.*Name the flow first/s],
  ['init flow.yaml events.jsonl', /tidemark init EVENTS flow\.yaml/],
  ['check', /missing required argument/],
  ['qeury', /Did you mean query/],
  ['dev flow.json --shards 0', /from 1 to 200/],
  ['dev flow.json --dir flow.json', /flow\.json: file already exists/],
  ['query --format \x1b[2Jxml', /table, jsonl, csv/],
  ['query --from yesterday', /--from yesterday is not a time/],
  ['status --region eu-west-1', /Add --stack/],
  ['status --stack=', /empty/],
])('%j is a mistake: exit 2 and no stack trace', async (line, message) => {
  const { code, stdout, stderr } = await work.run(line.split(' '));
  expect({ code, stdout }).toEqual({ code: 2, stdout: '' });
  expect(stderr).toMatch(message);
  expect(stderr).not.toMatch(/^\s+at /m);
  expect(stderr).not.toContain('\x1b');
});

test('a closed pipe ends the command quietly', async () => {
  work.write('many.jsonl', jsonLines(Array.from({ length: 20_000 }, (_, k) => ({ ts: 0, k, v: 1 }))));
  const { child, ended } = work.start(['run', 'flow.json', 'many.jsonl']);
  await once(child.stdout, 'data');
  child.stdout.destroy();
  expect(await ended).toMatchObject({ code: 0, stderr: '' });
});

test('AWS is asked only when a stack is named, in the region given', async () => {
  const signatures: string[] = [];
  const aws = createServer((request, response) => {
    signatures.push(String(request.headers.authorization));
    response.writeHead(400).end('<ErrorResponse><Error><Code>ValidationError</Code></Error></ErrorResponse>');
  });
  await once(aws.listen(0, '127.0.0.1'), 'listening');
  const env = { AWS_ENDPOINT_URL: `http://127.0.0.1:${(aws.address() as AddressInfo).port}` };

  const unnamed = await work.run(['send', '-'], '{}\n', env);
  expect(unnamed).toMatchObject({ code: 1, stderr: expect.stringMatching(/^No tidemark dev is running.*--stack/) });
  expect(signatures).toEqual([]);

  const named = await work.run(['status', '--stack', 'Shop', '--region', 'eu-west-1'], '', env);
  expect(named).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/^There is no stack "Shop" in eu-west-1.*\n$/),
  });
  expect(signatures).toEqual([expect.stringContaining('/eu-west-1/cloudformation/')]);
  aws.close();
});

test('a missing region is explained without a stack trace', async () => {
  const env = { AWS_REGION: undefined, AWS_DEFAULT_REGION: undefined, AWS_CONFIG_FILE: work.write('config', '') };
  const stderr = 'Stack "Shop" cannot be looked up: Region is missing. Check the AWS region and profile.\n';
  expect(await work.run(['status', '--stack', 'Shop'], '', env)).toEqual({ code: 1, stdout: '', stderr });
});
