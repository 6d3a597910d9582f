import { FlowStoppedError } from '../core/errors.ts';
import { describeChange } from '../flow/changes.ts';
import type { NodeShape, Plan } from '../flow/plan.ts';
import { seal, unseal } from './log.ts';
import type { StateStore } from './ports.ts';

/** Ties a version to the flow that first ran under it. It never expires. */
export interface Registration {
  fingerprint: string;
  shape: NodeShape[];
  startedAt: number;
}

const partitionOf = (plan: Plan): string => `${plan.version}#flow`;

async function registered(state: StateStore, plan: Plan): Promise<Registration | undefined> {
  const item = await state.get(partitionOf(plan), 0);
  const registration = item && unseal<Registration>(item);
  if (!registration || registration.fingerprint === plan.fingerprint) return registration;
  throw new FlowStoppedError(
    'flow-changed',
    `Version ${plan.version} of flow "${plan.name}" has stored state that this flow cannot use: ` +
      `${describeChange(registration.shape, plan.shape).replace(/\.$/, '')}. ` +
      'Undo the change, or raise `version` to start with empty state.',
  );
}

/** Throws if this version already has state of another shape. It writes nothing. */
export async function checkDeployable(state: StateStore, plan: Plan): Promise<void> {
  await registered(state, plan);
}

export async function register(state: StateStore, plan: Plan, now: number): Promise<Registration> {
  const own: Registration = { fingerprint: plan.fingerprint, shape: plan.shape, startedAt: now };
  for (;;) {
    const existing = await registered(state, plan);
    if (existing) return existing;
    if (await state.putIfAbsent({ partition: partitionOf(plan), index: 0, body: seal(own) })) return own;
  }
}
