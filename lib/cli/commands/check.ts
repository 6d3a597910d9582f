import { loadFlow } from '../../flow/load.ts';
import { outputsOf } from '../../flow/plan.ts';
import { counted, say } from '../output/terminal.ts';

export async function checkCommand(flowPath: string): Promise<number> {
  const { plan } = await loadFlow(flowPath);
  const outputs = outputsOf(plan).map(({ name }) => name);
  say(
    `${flowPath} is valid: flow "${plan.name}", version ${plan.version}, ${counted(plan.nodes.length, 'node')}, ` +
      `${outputs.length === 1 ? 'output' : 'outputs'} ${outputs.join(', ')}.`,
  );
  return 0;
}
