import * as z from 'zod/mini';
import { isRow, type Row } from '../../core/values.ts';
import { withFingerprint } from '../fingerprint.ts';
import { FLOW_LIMITS } from '../limits.ts';
import type { NodePlan, Plan } from '../plan.ts';
import { type Problem, Report } from '../problems.ts';
import { flowSettings, type NodeType } from '../schema/flow.ts';
import { annotated } from '../schema/parts.ts';
import { plainData } from '../schema/plain-data.ts';
import { readSettings } from '../schema/read.ts';
import { inReadingOrder, readNodes, type WrittenNode } from './graph.ts';
import { type CheckedNode, type NodeDraft, type Stream, UNKNOWN_STREAM } from './node.ts';
import { checkReshaping } from './reshape.ts';
import { checkDedupe, checkFilter, checkProcess, checkSort, checkTransform } from './row-nodes.ts';
import type { RowShape } from './row-shape.ts';
import { checkSource, type Surroundings } from './source.ts';
import { checkAggregate, checkJoin, checkTopN } from './windowed-nodes.ts';

export interface NodeFindings {
  plan: NodePlan;
  inputs: Stream[];
  beforeRename: RowShape;
  output: Stream;
}

export interface FlowFindings {
  problems: Problem[];
  /** Only if there is no problem. */
  plan?: Plan;
  nodes: Map<string, NodeFindings>;
}

type Check<Type extends NodeType> = (draft: NodeDraft<Type>, surroundings: Surroundings) => CheckedNode<Type>;

const CHECKS: { [Type in NodeType]: Check<Type> } = {
  source: checkSource,
  filter: checkFilter,
  transform: checkTransform,
  dedupe: checkDedupe,
  aggregate: checkAggregate,
  topN: checkTopN,
  join: checkJoin,
  sort: checkSort,
  process: checkProcess,
};

const TOP_SETTINGS = {
  ...flowSettings,
  nodes: annotated(z.record(z.string(), z.unknown(), 'a map of names to nodes'), {
    examples: [{ events: { type: 'source', time: 'ingestion' } }],
  }),
};

function timingOf(name: string, inputs: Stream[], checked: CheckedNode): Omit<Stream, 'node' | 'row' | 'window'> {
  const own = { latenessMs: checked.allowedLatenessMs ?? 0, revisedBy: name, earlyMs: checked.earlyMs };
  const all = [...inputs, own];
  const { latenessMs, revisedBy } = all.reduce((most, each) => (each.latenessMs > most.latenessMs ? each : most));
  const earlyMs = Math.min(...all.map((each) => each.earlyMs ?? Number.POSITIVE_INFINITY));
  return { latenessMs, ...(latenessMs > 0 && { revisedBy }), ...(Number.isFinite(earlyMs) && { earlyMs }) };
}

function checkNode(node: WrittenNode, inputs: Stream[], isRead: boolean, surroundings: Surroundings): NodeFindings {
  const { name, from, settings, report } = node;
  const draft = { ...node, inputs };
  const checked = (CHECKS[settings.type as NodeType] as Check<NodeType>)(draft, surroundings);
  const { revisedBy, ...timing } = timingOf(name, inputs, checked);
  if (!isRead && settings.output === false) {
    report.at('output').add('cannot be false, since no node reads this one', 'Remove this setting, or the node.');
  }
  const shared = {
    output: !isRead || settings.output === true,
    rename: Object.entries(settings.rename ?? {}),
    remove: settings.remove ?? [],
  };
  return {
    plan: { name, from, ...checked.plan, ...shared, ...timing },
    inputs,
    beforeRename: checked.row,
    output: { node: name, row: checkReshaping(draft, checked.row), window: checked.window, revisedBy, ...timing },
  };
}

function checkNodes(written: Row, report: Report, sourceFields: Surroundings['sourceFields']): FlowFindings['nodes'] {
  const found = new Map<string, NodeFindings>();
  const count = Object.keys(written).length;
  if (!count) report.at('nodes').add('is empty', 'Add a source.');
  if (count > FLOW_LIMITS.nodes) {
    report.at('nodes').add(`has ${count} nodes, and the limit is ${FLOW_LIMITS.nodes}`, 'Split the flow.');
    return found;
  }
  const nodes = inReadingOrder(readNodes(written, report));
  const read = new Set(nodes.flatMap(({ from }) => from));
  const processNode = nodes.find(({ settings }) => settings.type === 'process')?.name;
  for (const node of nodes) {
    const { type } = node.settings;
    if (!type) continue;
    const length = type === 'source' ? 0 : type === 'join' ? 2 : 1;
    const inputs = Array.from({ length }, (_, index) => found.get(node.from[index])?.output ?? UNKNOWN_STREAM);
    found.set(node.name, checkNode(node, inputs, read.has(node.name), { processNode, sourceFields }));
  }
  return found;
}

/** Finds every problem of a definition, and as much else as its valid parts tell. */
export function checkFlow(definition: unknown, sourceFields?: Surroundings['sourceFields']): FlowFindings {
  const report = new Report();
  const { problems } = report;
  const data = plainData(definition, report);
  if (!isRow(data)) {
    const found = data === null ? 'the flow is empty' : 'this is not a flow';
    if (data !== undefined) report.add(found, 'A flow is a map with `name` and `nodes`.');
    return { problems, nodes: new Map() };
  }
  const { name, version = 1, nodes: written } = readSettings(TOP_SETTINGS, data, report, 'flow').valid;
  const nodes: FlowFindings['nodes'] = written ? checkNodes(written as Row, report, sourceFields) : new Map();
  if (!name || problems.length) return { problems, nodes };
  const plans = [...nodes.values()].map(({ plan }) => plan);
  return { problems, nodes, plan: { name, version, ...withFingerprint(plans) } };
}
