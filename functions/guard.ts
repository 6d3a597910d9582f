import { readEnvironment } from '../lib/aws/environment.ts';
import { createGuardHandler, type GuardHandler } from '../lib/aws/guard-handler.ts';
import type { Program } from '../lib/flow/plan.ts';

export default function guard({ plan }: Program): GuardHandler {
  const { resources, stack } = readEnvironment(plan);
  return createGuardHandler({ plan, stack, resources });
}
