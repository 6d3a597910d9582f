import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { writeBundle } from '../../dist/infra/bundle.js';
import { environmentOf } from '../../dist/lib/aws/environment.js';
import { programOf } from '../../dist/lib/flow/program.js';
import { BASE } from '../workloads/base.mjs';
import { scratch } from './files.mjs';
import { RESOURCES } from './services.mjs';

export const program = programOf({ name: 'bench', nodes: BASE.tumbling.nodes });

export const environment = environmentOf(program.plan, {
  resources: RESOURCES,
  retention: {},
  stack: 'Bench',
  fireFunction: 'fire',
});

/** The URL of a function of the `tumbling` workload, bundled as the construct does it. */
export function bundle(kind) {
  writeBundle(kind, { plan: program.plan, modulePaths: {} }, join(scratch, kind));
  return pathToFileURL(join(scratch, kind, 'index.mjs')).href;
}
