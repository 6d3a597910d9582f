import { readEnvironment } from '../lib/aws/environment.ts';
import { createIngestHandler, type IngestHandler } from '../lib/aws/ingest-handler.ts';
import { invokeNudge } from '../lib/aws/nudge.ts';
import type { Program } from '../lib/flow/plan.ts';

export default function ingest({ plan }: Program): IngestHandler {
  const { resources, stack, fireFunction } = readEnvironment(plan);
  return createIngestHandler({ plan, resources, stack, nudge: invokeNudge(fireFunction) });
}
