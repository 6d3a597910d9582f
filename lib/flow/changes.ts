import type { NodeShape } from './plan.ts';

const MAX_LISTED = 5;

const settingsText = ({ settings }: NodeShape): string => JSON.stringify(Object.entries(settings).sort());

/** The nodes that have no equal, under any name, among `others`. Each of those answers for one node only. */
function unmatched(nodes: NodeShape[], others: NodeShape[]): NodeShape[] {
  const same = (a: NodeShape, b: NodeShape): boolean => a.node === b.node && settingsText(a) === settingsText(b);
  const spare = others.filter((other) => !nodes.some((node) => same(node, other))).map(settingsText);
  return nodes.filter((node) => {
    if (others.some((other) => same(node, other))) return false;
    const at = spare.indexOf(settingsText(node));
    if (at >= 0) spare.splice(at, 1);
    return at < 0;
  });
}

function settingChanges(before: NodeShape, after: NodeShape): string[] {
  const names = new Set([...Object.keys(after.settings), ...Object.keys(before.settings)]);
  const compared = before.settings.type === after.settings.type ? [...names] : ['type'];
  return compared
    .filter((name) => name !== 'from' && before.settings[name] !== after.settings[name])
    .map((name) => {
      const [was, is] = [before.settings[name] ?? 'not set', after.settings[name] ?? 'not set'];
      return `node "${after.node}": ${name} was ${was} and is now ${is}`;
    });
}

/** Names the nodes and settings in which two shapes differ, as one clause with no full stop. */
export function describeChange(before: NodeShape[], after: NodeShape[]): string {
  const gone = new Set(unmatched(before, after));
  const changed = unmatched(after, before);
  const causes: string[] = [];
  // `from` is a hash of everything upstream, so it differs after any other change, and is named only on its own.
  const rewired: string[] = [];
  for (const node of changed) {
    const renamed = [...gone].filter(
      (old) => old.settings.type === node.settings.type && !after.some((kept) => kept.node === old.node),
    );
    const old = [...gone].find((candidate) => candidate.node === node.node) ?? renamed.at(0);
    if (!old) {
      causes.push(`node "${node.node}" (${node.settings.type}) now shapes the stored state`);
      continue;
    }
    gone.delete(old);
    causes.push(...settingChanges(old, node));
    if (old.settings.from !== node.settings.from) rewired.push(`node "${node.node}": from names another input`);
  }
  for (const old of gone) causes.push(`node "${old.node}" (${old.settings.type}) no longer shapes the stored state`);
  const listed = causes.length ? causes : rewired.slice(0, 1);
  const more = listed.length > MAX_LISTED ? [`and ${listed.length - MAX_LISTED} more`] : [];
  return [...listed.slice(0, MAX_LISTED), ...more].join('; ') || 'the same nodes are connected in another way';
}
