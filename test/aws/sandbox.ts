import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { pathToFileURL } from 'node:url';
import { Worker } from 'node:worker_threads';
import { onTestFinished } from 'vitest';

const RUNTIME = `
const { parentPort, workerData } = require('node:worker_threads');
const loaded = import(workerData.url);
parentPort.on('message', async (event) => {
  const deadline = Date.now() + workerData.timeoutMs;
  const context = { awsRequestId: 'request', getRemainingTimeInMillis: () => deadline - Date.now() };
  try {
    parentPort.postMessage({ result: await (await loaded)[workerData.name](event, context) });
  } catch (error) {
    parentPort.postMessage({ error: error.stack });
  }
});`;

export async function listening(serve) {
  const server = createServer(serve).listen(0, '127.0.0.1');
  onTestFinished(() => server.close().closeAllConnections());
  await once(server, 'listening');
  return `http://127.0.0.1:${server.address().port}`;
}

/** Stands where AWS would: it refuses what the role does not allow, and passes the rest to the embedded services. */
async function gateway(services, permissions, seen) {
  const arn = (service, path) => `arn:aws:${service}:us-east-1:123456789012:${path}`;
  const streamOfIterator = new Map();
  const resourcesOf = {
    dynamodb: ({ TableName, IndexName, RequestItems }) =>
      (TableName ? [TableName] : Object.keys(RequestItems)).map((table) =>
        arn('dynamodb', IndexName ? `table/${table}/index/${IndexName}` : `table/${table}`),
      ),
    kinesis: (input) => [arn('kinesis', `stream/${input.StreamName ?? streamOfIterator.get(input.ShardIterator)}`)],
    lambda: (_, url) => [arn('lambda', `function:${url.split('/')[3]}`)],
    events: ({ Entries }) => Entries.map(({ EventBusName }) => EventBusName),
  };
  return listening(async (request, response) => {
    const body = await text(request);
    const input = JSON.parse(body);
    const [, service] = /\/(\w+)\/aws4_request/.exec(request.headers.authorization);
    const action = service === 'lambda' ? 'InvokeFunction' : request.headers['x-amz-target'].split('.')[1];
    const needed = resourcesOf[service](input, request.url).map((resource) => `${service}:${action} ${resource}`);
    const denied = needed.filter((permission) => !permissions.includes(permission));
    seen.calls.push(...needed);
    seen.denied.push(...denied);
    if (denied.length) return response.writeHead(400).end('{"__type":"AccessDeniedException","message":"denied"}');
    if (service === 'lambda') return response.writeHead(202).end();
    if (service === 'events') {
      seen.notifications.push(...input.Entries.map(({ Detail }) => JSON.parse(Detail)));
      return response.end('{"FailedEntryCount":0}');
    }
    const { host, connection, expect, ...headers } = request.headers;
    const answer = await fetch(services[service], { method: 'POST', headers, body });
    const reply = await answer.text();
    if (service === 'kinesis') {
      const { ShardIterator, NextShardIterator } = JSON.parse(reply);
      const stream = input.StreamName ?? streamOfIterator.get(input.ShardIterator);
      streamOfIterator.set(ShardIterator ?? NextShardIterator, stream);
    }
    response.writeHead(answer.status, { 'content-type': answer.headers.get('content-type') }).end(reply);
  });
}

/** Runs a function of the template from its bundle in cdk.out, with its own environment and role and nothing else. */
export async function startFunction(services, template, kind, permissions) {
  const lambda = template.lambda(kind);
  const seen = { calls: [], denied: [], notifications: [], output: '' };
  const [file, name] = lambda.Handler.split('.');
  const bundle = join(template.directory, `asset.${lambda.Code.S3Key.replace('.zip', '')}`, `${file}.mjs`);
  const worker = new Worker(RUNTIME, {
    eval: true,
    stdout: true,
    execArgv: [],
    workerData: { url: pathToFileURL(bundle).href, name, timeoutMs: lambda.Timeout * 1000 },
    env: {
      ...Object.fromEntries(Object.entries(process.env).filter(([variable]) => variable.startsWith('AWS_'))),
      ...lambda.Environment.Variables,
      AWS_LAMBDA_FUNCTION_NAME: lambda.id,
      AWS_ENDPOINT_URL: await gateway(services, permissions ?? template.permissions(lambda.Role), seen),
    },
  });
  onTestFinished(() => worker.terminate());
  worker.stdout.on('data', (chunk) => {
    seen.output += chunk;
  });
  async function invoke(event = {}) {
    worker.postMessage(event);
    const [{ result, error }] = await once(worker, 'message');
    if (seen.denied.length) throw new Error(`The ${kind} role does not allow ${seen.denied[0]}`);
    if (error) throw new Error(error);
    return result;
  }
  return { invoke, seen };
}
