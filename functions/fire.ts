import { readEnvironment } from '../lib/aws/environment.ts';
import { createFireHandler, type FireHandler } from '../lib/aws/fire-handler.ts';
import type { Publisher } from '../lib/aws/notify.ts';
import { invokeNudge } from '../lib/aws/nudge.ts';
import type { Program } from '../lib/flow/plan.ts';

/** The bundle passes `publisherTo` only if the flow notifies, so that no unused SDK client slows its start. */
export default function fire(program: Program, publisherTo?: (arn: string) => Publisher): FireHandler {
  const { fireFunction, notify, ...config } = readEnvironment(program.plan);
  const publisher = notify === undefined ? undefined : publisherTo?.(notify);
  return createFireHandler({ ...config, program, publisher, nudge: invokeNudge(fireFunction) });
}
