import { createHash } from 'node:crypto';
import { keyText } from '../core/json.ts';
import { compareText } from '../core/order.ts';
import { type NodePlan, type NodeShape, namesFeedingState, type Plan } from './plan.ts';
import { reshapingSettings, stateSettings } from './state-settings.ts';

const MAX_SETTING_LENGTH = 160;

function hash(text: string, length = 16): string {
  return createHash('sha256').update(text).digest('hex').slice(0, length);
}

/** The shape is stored with the state, so a long setting is cut short and its hash stands for the rest. */
function shortened(text: string): string {
  if (text.length <= MAX_SETTING_LENGTH) return text;
  return `${text.slice(0, MAX_SETTING_LENGTH).toWellFormed()}... (${hash(text)})`;
}

/** Each node's `from` is a hash of its inputs' settings, so that the structure counts and the names do not. */
function shapeOf(nodes: NodePlan[], named: ReadonlySet<string>): NodeShape[] {
  const feeding = namesFeedingState(nodes);
  const signatures = new Map<string, string>();
  return nodes
    .filter((node) => 'stateKey' in node || feeding.has(node.name))
    .map((node) => {
      const inputs = nodes.filter(({ name }) => node.from.includes(name));
      const written = {
        type: node.type,
        name: node.type === 'source' || named.has(node.name) ? node.name : undefined,
        from: node.from.map((input) => signatures.get(input)).join(' '),
        ...stateSettings(node, Math.max(0, ...inputs.map(({ latenessMs }) => latenessMs))),
        ...(feeding.has(node.name) && reshapingSettings(node)),
      };
      const settings = Object.fromEntries(
        Object.entries(written).flatMap(([name, value]) => (value ? [[name, shortened(value)]] : [])),
      );
      signatures.set(node.name, hash(keyText(settings)));
      return { node: node.name, settings };
    });
}

/** Only their names tell apart process nodes that differ in nothing but their code. */
function twinProcesses(shape: NodeShape[]): Set<string> {
  const processes = shape.filter(({ settings }) => settings.type === 'process');
  const texts = processes.map(({ settings }) => keyText(settings));
  const twins = processes.filter((_, index) => texts.indexOf(texts[index]) !== texts.lastIndexOf(texts[index]));
  return new Set(twins.map(({ node }) => node));
}

/**
 * Each stateful node's settings, with those of the stateful nodes after it, which decide how long a `dedupe` remembers.
 * Twins that are alike in both hold equal state, so it does not matter which gets which key.
 */
function identitiesOf(nodes: NodePlan[], shape: NodeShape[]): Map<string, string> {
  const signatures = new Map(shape.map(({ node, settings }) => [node, hash(keyText(settings))]));
  const identities = new Map<string, string>();
  const stateful = nodes.filter((node) => 'stateKey' in node);
  for (const { name } of stateful) {
    const reached = new Set([name]);
    for (const node of nodes) if (node.from.some((input) => reached.has(input))) reached.add(node.name);
    const after = stateful.filter((node) => reached.has(node.name)).map((node) => signatures.get(node.name));
    identities.set(name, `${signatures.get(name)} ${after.sort()}`);
  }
  return identities;
}

/** Gives the stateful nodes their keys, and sums up what their state depends on. */
export function withFingerprint(unkeyed: NodePlan[]): Pick<Plan, 'nodes' | 'fingerprint' | 'shape'> {
  const shape = shapeOf(unkeyed, twinProcesses(shapeOf(unkeyed, new Set())));
  const ranked = [...identitiesOf(unkeyed, shape)].sort(([, a], [, b]) => compareText(a, b));
  const nodes = unkeyed.map((node) =>
    'stateKey' in node ? { ...node, stateKey: `s${ranked.findIndex(([name]) => name === node.name)}` } : node,
  );
  return { nodes, fingerprint: hash(ranked.map(([, identity]) => identity).join('\n')), shape };
}
