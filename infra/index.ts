export { DEFAULT_BATCHING_WINDOW_SECONDS } from '../lib/aws/defaults.ts';
export type { Alarms } from './monitoring.ts';
export type { AlarmSettings, TidemarkFlowProps } from './props.ts';
export { TidemarkFlow } from './tidemark-flow.ts';
