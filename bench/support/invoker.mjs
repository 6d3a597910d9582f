// Usage: invoker.mjs FOLDER [BUNDLE]
// Calls a handler with each Lambda event in the folder, and prints the milliseconds that it took in all: `own` outside
// the AWS SDK, and `withSdk` outside the wait for an answer. The bundle must export its SDK clients. Without one, the
// handler only decodes base64 and calls JSON.parse.
import { subscribe } from 'node:diagnostics_channel';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

/** Adds up the time during which anything is under way. */
class Stopwatch {
  ms = 0;
  open = 0;

  start() {
    if (this.open++ === 0) this.ms -= performance.now();
  }

  stop() {
    if (--this.open === 0) this.ms += performance.now();
  }
}

const [folder, bundle] = process.argv.slice(2);
const parseOnly = ({ Records }) =>
  Records.reduce((last, { kinesis }) => JSON.parse(Buffer.from(kinesis.data, 'base64').toString()) ?? last, null);
const { handler, ...clients } = bundle ? await import(bundle) : { handler: parseOnly };
const context = { awsRequestId: 'bench', getRemainingTimeInMillis: () => 120_000 };
const [whole, inSdk, waiting] = [new Stopwatch(), new Stopwatch(), new Stopwatch()];

subscribe('http.client.request.start', () => waiting.start());
subscribe('http.client.response.finish', () => waiting.stop());
for (const { prototype } of Object.values(clients)) {
  const { send } = prototype;
  prototype.send = function (...args) {
    inSdk.start();
    return send.apply(this, args).finally(() => inSdk.stop());
  };
}

for (const name of readdirSync(folder).sort()) {
  const event = JSON.parse(readFileSync(join(folder, name), 'utf8'));
  whole.start();
  await handler(event, context);
  whole.stop();
}
console.log(JSON.stringify({ own: whole.ms - inSdk.ms, withSdk: whole.ms - waiting.ms }));
