// Usage: invoker.mjs FOLDER [BUNDLE]
// Calls a handler with each Lambda event in the folder, and prints the milliseconds that it took in all. Without a
// bundle, the handler only decodes base64 and calls JSON.parse.
import { subscribe } from 'node:diagnostics_channel';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

const [folder, bundle] = process.argv.slice(2);
const parseOnly = ({ Records }) =>
  Records.reduce((last, { kinesis }) => JSON.parse(Buffer.from(kinesis.data, 'base64').toString()) ?? last, null);
const handler = bundle ? (await import(bundle)).handler : parseOnly;
const context = { awsRequestId: 'bench', getRemainingTimeInMillis: () => 120_000 };

// The time during which a request awaits its answer is the store's. The SDK's own work stays ours.
let ms = 0;
let open = 0;
subscribe('http.client.request.start', () => {
  if (open++ === 0) ms += performance.now();
});
subscribe('http.client.response.finish', () => {
  if (--open === 0) ms -= performance.now();
});

for (const name of readdirSync(folder).sort()) {
  const event = JSON.parse(readFileSync(join(folder, name), 'utf8'));
  ms -= performance.now();
  await handler(event, context);
  ms += performance.now();
}
console.log(ms);
