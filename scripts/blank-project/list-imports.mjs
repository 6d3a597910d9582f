// Module hooks that print the URL of everything imported.
import { writeSync } from 'node:fs';

export function load(url, context, next) {
  writeSync(1, `${url}\n`);
  return next(url, context);
}
