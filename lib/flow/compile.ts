import { checkFlow, type NodeFindings } from './check/flow.ts';
import type { CarriedWindow } from './check/node.ts';
import { listFields, type RowShape } from './check/row-shape.ts';
import { sharedWindow } from './check/window.ts';
import type { FieldType, Plan } from './plan.ts';
import { FlowError, type Problem } from './problems.ts';
import type { WindowSettings } from './schema/window.ts';

export interface FieldList {
  fields: { name: string; type: FieldType | 'object' | 'unknown' }[];
  /** Rows may hold more than these. */
  open: boolean;
}

export interface NodeInspection {
  /** One for each input. */
  input: FieldList[];
  /** What `rename` can name. */
  beforeRename: FieldList;
  output: FieldList;
  /** The window of this node's rows, as it is written here or upstream. */
  window?: WindowSettings;
  /** The window that this node would have without its own. */
  reusableWindow?: WindowSettings;
  reused: boolean;
}

export interface Inspection {
  problems: Problem[];
  /** Only if there is no problem. */
  plan?: Plan;
  /** Every node that has a known type. */
  nodes: Record<string, NodeInspection>;
}

export interface InspectOptions {
  /** Fields seen in sample events, by source. They are listed downstream too, and change no check. */
  sourceFields?: Record<string, string[]>;
}

/** Throws a FlowError with every problem of the definition. */
export function compileFlow(definition: unknown): Plan {
  const { plan, problems } = checkFlow(definition);
  if (!plan) throw new FlowError(problems);
  return plan;
}

function fieldList(row: RowShape): FieldList {
  const fields = listFields(row).map(([name, type]): FieldList['fields'][number] => ({
    name,
    type: type === 'text' ? 'string' : type === 'null' ? 'unknown' : type,
  }));
  return { fields, open: row.open };
}

const settingsOf = (window: CarriedWindow): WindowSettings | undefined =>
  typeof window === 'object' ? window.settings : undefined;

function inspectNode({ plan, inputs, beforeRename, output }: NodeFindings): NodeInspection {
  const window = settingsOf(output.window);
  return {
    input: inputs.map(({ row }) => fieldList(row)),
    beforeRename: fieldList(beforeRename),
    output: fieldList(output.row),
    window,
    reusableWindow: settingsOf(sharedWindow(inputs)),
    reused: window !== undefined && 'window' in plan && plan.window.type === 'reused',
  };
}

/** Describes a flow, finished or not. It never throws, and runs none of the flow's code. */
export function inspectFlow(definition: unknown, options: InspectOptions = {}): Inspection {
  const { nodes, ...findings } = checkFlow(definition, options.sourceFields);
  return { ...findings, nodes: Object.fromEntries([...nodes].map(([name, node]) => [name, inspectNode(node)])) };
}
