import { isRow, type Row } from '../../core/values.ts';
import type { Report } from '../problems.ts';
import { type NodeSettings, nodeName, nodeSchema } from '../schema/flow.ts';
import { conforms, readSettings, selectOption } from '../schema/read.ts';
import { plainName, quoted, suggest } from '../suggest.ts';

export interface WrittenNode {
  name: string;
  settings: Partial<NodeSettings>;
  broken: ReadonlySet<string>;
  from: string[];
  report: Report;
}

function checkName(name: string, report: Report): void {
  const { error } = nodeName.safeParse(name);
  if (error) {
    const plain = plainName(name);
    const fix = nodeName.safeParse(plain).success ? `Call it ${quoted(plain)}.` : 'Choose another name.';
    report.add(`a node's name must be ${error.issues[0].message}`, fix);
  } else if (name in Object.prototype) report.add('this name is reserved', 'Choose another name.');
}

/** A node whose type is not known is kept, without settings, so that others may still name it. */
export function readNodes(nodes: Row, flowReport: Report): WrittenNode[] {
  return Object.entries(nodes).map(([name, written]) => {
    const report = flowReport.at('nodes', name);
    checkName(name, report);
    if (!isRow(written)) conforms(nodeSchema, written, report);
    const schema = isRow(written) && selectOption(nodeSchema, written, report);
    if (!schema) return { name, settings: {}, broken: new Set(['type']), from: [], report };
    const { valid, broken } = readSettings(schema.shape, written, report, `${written.type} node`);
    const settings = valid as Partial<NodeSettings>;
    return { name, settings, broken, from: 'from' in settings ? [settings.from ?? []].flat() : [], report };
  });
}

/** Puts each node after those that it reads, and otherwise keeps the file's order. */
export function inReadingOrder(nodes: WrittenNode[]): WrittenNode[] {
  const byName = new Map(nodes.map((node) => [node.name, node]));
  const ordered = new Set<WrittenNode>();

  function visit(node: WrittenNode, readers: string[]): void {
    if (ordered.has(node)) return;
    const trail = [...readers, node.name];
    for (const [index, name] of node.from.entries()) {
      const place = node.from.length > 1 ? node.report.at('from', index) : node.report.at('from');
      const input = byName.get(name);
      if (!input) {
        const others = [...byName.keys()].filter((other) => other !== node.name);
        place.add(`there is no node ${quoted(name)}`, suggest(name, others) ?? 'Add a source with that name.');
      } else if (trail.includes(name)) {
        const cycle = [...trail.slice(trail.indexOf(name)), name].reverse().join(' -> ');
        place.add(`rows would go round in a cycle: ${cycle}`, 'Make one of these nodes read a source instead.');
      } else visit(input, trail);
    }
    ordered.add(node);
  }

  for (const node of nodes) visit(node, []);
  return [...ordered];
}
