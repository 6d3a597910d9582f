import { LIMITS } from '../../core/limits.ts';
import { DAY } from '../../core/time.ts';
import { formatSpan } from '../duration.ts';
import type { AlignedWindowPlan, Span, WindowPlan } from '../plan.ts';
import type { Report } from '../problems.ts';
import type { WindowSettings } from '../schema/window.ts';
import { quoted } from '../suggest.ts';
import type { CarriedWindow, CheckedNode, NodeDraft, Stream } from './node.ts';
import { checkZone, readMs, readSpan } from './values.ts';

/** 1 January 1970 was a Thursday. */
const EPOCH_TO_MONDAY = 4 * DAY;
const REUSED: WindowPlan = { type: 'reused' };
const GIVE_A_WINDOW = 'Add one, as in window: { type: tumbling, size: 1h }';

const amountOf = (span: Span): number => ('months' in span ? span.months : span.ms);

function checkStep({ type, size, every }: AlignedWindowPlan, report: Report): void {
  const [sizeText, everyText] = [formatSpan(size), formatSpan(every)];
  const monthsInSteps = 'months' in size && 'ms' in every;
  const steps = (amountOf(size) * (monthsInSteps ? 31 * DAY : 1)) / amountOf(every);
  if ('months' in size !== 'months' in every && !(monthsInSteps && type === 'cumulative')) {
    report.add(
      `a size of ${sizeText} cannot be stepped by ${everyText}, since months differ in length`,
      'Give both in months, or neither.',
    );
  } else if (monthsInSteps && DAY % amountOf(every) !== 0) {
    report.add(`${everyText} does not divide every month`, 'Use 1d, or a step that divides a day.');
  } else if (steps < 1) {
    report.add(`${everyText} is longer than the size, ${sizeText}`, 'Swap them, or make `every` shorter.');
  } else if (type === 'cumulative' && !Number.isInteger(steps)) {
    report.add(`the size, ${sizeText}, is not a multiple of ${everyText}`, 'Use a step that divides the size.');
  } else if (steps > LIMITS.windowsPerEvent) {
    report.add(
      `each event would be in ${Math.ceil(steps)} windows, and the limit is ${LIMITS.windowsPerEvent}`,
      'Make `every` longer or `size` shorter.',
    );
  }
}

function planOwnWindow(settings: WindowSettings, report: Report): WindowPlan | undefined {
  if (settings.type === 'session') {
    const gapMs = readMs(settings.gap, 'positive', report.at('gap'));
    return gapMs === undefined ? undefined : { type: 'session', gapMs };
  }
  const { type, timeZone = 'UTC' } = settings;
  const size = readSpan(settings.size, 'positive', report.at('size'));
  const every = settings.type === 'tumbling' ? size : readSpan(settings.every, 'positive', report.at('every'));
  const offset = readMs(settings.offset, 'any', report.at('offset')) ?? 0;
  checkZone(timeZone, report.at('timeZone'));
  if (!size || !every) return undefined;
  const weekly = (settings.type === 'rolling' ? settings.every : settings.size).endsWith('w');
  const offsetMs = offset + (weekly ? EPOCH_TO_MONDAY : 0);
  const plan = { type, size, every, offsetMs, ...(timeZone !== 'UTC' && { timeZone }) };
  checkStep(plan, report.at('every'));
  return plan;
}

/** The window that a node with these inputs can reuse. */
export function sharedWindow(inputs: Stream[]): CarriedWindow {
  const windows = inputs.map(({ window }) => window);
  if (windows.includes(undefined)) return undefined;
  if (windows.includes('unknown')) return 'unknown';
  const plans = windows.map((window) => typeof window === 'object' && JSON.stringify(window.plan));
  return new Set(plans).size === 1 ? windows[0] : undefined;
}

function reuseWindow(inputs: Stream[], report: Report): CarriedWindow {
  const shared = sharedWindow(inputs);
  if (shared) return shared;
  const bare = inputs.find(({ window }) => !window);
  const reason = bare
    ? `the rows of ${quoted(bare.node)} have no window to reuse`
    : `${inputs.map(({ node }) => quoted(node)).join(' and ')} have different windows, so neither can be reused`;
  report.add(`is missing, and ${reason}`, GIVE_A_WINDOW);
  return 'unknown';
}

type CheckedWindow = Pick<CheckedNode, 'window' | 'allowedLatenessMs' | 'earlyMs'> & { plan: WindowPlan };

export function checkWindow(draft: NodeDraft<'aggregate' | 'topN' | 'join'>): CheckedWindow {
  const settings = draft.settings.window;
  const report = draft.report.at('window');
  if (draft.broken.has('window')) return { plan: REUSED, window: 'unknown' };
  if (!settings) return { plan: REUSED, window: reuseWindow(draft.inputs, report) };
  const plan = planOwnWindow(settings, report);
  return {
    plan: plan ?? REUSED,
    window: plan ? { settings, plan } : 'unknown',
    allowedLatenessMs: readMs(settings.allowedLateness, 'notNegative', report.at('allowedLateness')),
    earlyMs: readMs(settings.early, 'positive', report.at('early')),
  };
}
