import * as z from 'zod/mini';
import { flowSettings, nodeName, nodeSchema } from './schema/flow.ts';
import { setting } from './schema/parts.ts';

/** The JSON Schema of a flow file, for editors and forms. Draft 7 is the one that every editor knows. */
export function flowJsonSchema(): object {
  const nodes = setting(z.record(nodeName, nodeSchema), 'Nodes', 'The nodes by name.', { minProperties: 1 });
  const flow = setting(z.strictObject({ ...flowSettings, nodes }), 'Tidemark flow', 'Event-time windows over streams.');
  return z.toJSONSchema(flow, { target: 'draft-7', io: 'input' });
}
