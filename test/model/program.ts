import { compileFlow } from '../../lib/flow/compile.ts';
import type { Program } from '../../lib/flow/plan.ts';
import { type Nodes, processOf } from './definition.ts';

export function programOfNodes(nodes: Nodes, version = 1): Program {
  const processes = Object.entries(nodes).flatMap(([name, { module }]) => (module ? [[name, processOf(module)]] : []));
  return { plan: compileFlow({ name: 'proof', version, nodes }), processes: Object.fromEntries(processes) };
}
