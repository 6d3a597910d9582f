import { HOUR } from '../../core/time.ts';
import { type NodePlan, nodeNamed, outputsOf, type Plan } from '../../flow/plan.ts';
import { HOURS_PER_MONTH } from './prices.ts';
import { type Scenario, Simulation } from './simulation.ts';
import type { Usage } from './usage.ts';

const PASSES_PER_PERIOD = 4;

function upstreamOf(plan: Plan, node: NodePlan): NodePlan[] {
  const nodes = new Set([node]);
  for (const { from } of nodes) for (const name of from) nodes.add(nodeNamed(plan, name));
  return [...nodes];
}

/** How long it takes for a node's own windows to close once more. */
function periodOf(node: NodePlan): number {
  if (!('window' in node) || node.window.type === 'reused') return 0;
  if (node.window.type === 'session') return node.window.gapMs;
  const { every } = node.window;
  return 'ms' in every ? every.ms : every.months * HOURS_PER_MONTH * HOUR;
}

const isSession = (node: NodePlan): boolean => 'window' in node && node.window.type === 'session';

/** One shard a source, and just enough events for each window to see every key. Nothing is ever idle. */
function thinned({ program, traffic }: Scenario, periodMs: number): { scenario: Scenario; share: number } {
  const stepMs = periodMs / Math.max(PASSES_PER_PERIOD, Math.ceil(periodMs / HOUR));
  const [{ sample, rate }] = traffic;
  const share = Math.min(1, (PASSES_PER_PERIOD * sample.length) / ((rate * periodMs) / 1000));
  const nodes = program.plan.nodes.map((node) =>
    node.type === 'source' ? { ...node, idle: { afterMs: 10 * periodMs, advance: false } } : node,
  );
  const scenario = {
    program: { ...program, plan: { ...program.plan, nodes } },
    traffic: traffic.map((one) => ({ ...one, rate: one.rate * share, shards: 1, linesPerRecord: 1 })),
    batchMs: stepMs,
    scheduleMs: stepMs,
    warmUpMs: 2 * periodMs,
    spanMs: periodMs,
  };
  return { scenario, share };
}

/** A short run at full rate sees a long window close too seldom or too often. A long, thin run meters its rows. */
export async function meterLongWindows(scenario: Scenario, usage: Usage): Promise<void> {
  const { plan } = scenario.program;
  const runs = new Map<number, Usage>();
  for (const output of outputsOf(plan)) {
    const windowed = upstreamOf(plan, output).filter(periodOf);
    const wasSeen = (node: NodePlan): boolean =>
      isSession(node)
        ? 2 * periodOf(node) <= scenario.warmUpMs
        : periodOf(node) <= scenario.warmUpMs && scenario.spanMs % periodOf(node) === 0;
    if (windowed.every(wasSeen)) continue;

    const periodMs = Math.max(...windowed.map(periodOf));
    const thin = thinned(scenario, periodMs);
    const run = runs.get(periodMs) ?? (await new Simulation(thin.scenario).run());
    runs.set(periodMs, run);
    const growsWithEvents = windowed[0].type === 'join' || isSession(windowed[0]);
    const scale = usage.spanMs / periodMs / (growsWithEvents ? thin.share : 1);
    const { units = 0, tableBytes = 0, indexBytes = 0 } = run.closings.get(output.name) ?? {};
    usage.closings.set(output.name, {
      units: units * scale,
      tableBytes: tableBytes * scale,
      indexBytes: indexBytes * scale,
    });
  }
}
