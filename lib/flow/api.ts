export {
  BadValueError,
  FlowStoppedError,
  InputError,
  ProcessError,
  type StopCode,
  TidemarkError,
} from '../core/errors.ts';
export { defineProcess, type ProcessContext, type ProcessDefinition } from '../core/process.ts';
export { Decimal, type Numeric, type Row, type Value } from '../core/values.ts';
export { type AnyFlow, type EventOf, eventType, type Flow, flow, type RowOf, type RowsOf } from './builder.ts';
export { FlowError, type Problem } from './problems.ts';
export type { FlowDefinition } from './schema/flow.ts';
export type { WindowFields } from './types/rows.ts';
export type { Duration, WindowOptions } from './types/settings.ts';
