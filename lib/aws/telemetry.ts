import { FlowStoppedError, messageOf } from '../core/errors.ts';
import type { Plan } from '../flow/plan.ts';
import { METRIC_NAMESPACE, METRICS, type MetricName } from './defaults.ts';

export interface LogEntry {
  level: 'INFO' | 'WARN' | 'ERROR';
  message: string;
  [field: string]: unknown;
}

export type Log = (entry: LogEntry) => void;

export interface TelemetryOptions {
  /** Default: a line of JSON on standard output. */
  log?: Log;
  /** With the flow's name, it makes the dimensions of the metrics. Without it there are none. */
  stack?: string;
}

export type MetricValues = Partial<Record<MetricName, number>>;

/** `console.log` would wrap the line, and CloudWatch would no longer find the metrics in it. */
const writeLine: Log = (entry) => {
  process.stdout.write(`${JSON.stringify(entry)}\n`);
};

/** Structured logs, with metrics in CloudWatch's embedded format. */
export class Telemetry {
  requestId: string | undefined;

  constructor(
    private readonly plan: Plan,
    private readonly options: TelemetryOptions,
  ) {}

  log(level: LogEntry['level'], message: string, fields: object = {}, metrics: MetricValues = {}): void {
    const { log = writeLine, stack } = this.options;
    const now = new Date();
    const names = (Object.keys(metrics) as MetricName[]).filter((name) => metrics[name] !== undefined);
    const Metrics = names.map((Name) => ({ Name, Unit: METRICS[Name] }));
    const CloudWatchMetrics = [{ Namespace: METRIC_NAMESPACE, Dimensions: [['stack', 'flow']], Metrics }];
    log({
      timestamp: now.toISOString(),
      level,
      message,
      flow: this.plan.name,
      version: this.plan.version,
      requestId: this.requestId,
      ...fields,
      ...(stack && names.length && { stack, ...metrics, _aws: { Timestamp: now.getTime(), CloudWatchMetrics } }),
    });
  }
}

/** Only these properties are safe to log: others can hold an event's body. */
export function errorFields(error: unknown): { error: string; reason: string; code?: string } {
  return {
    error: error instanceof Error ? error.name : 'Error',
    reason: messageOf(error),
    ...(error instanceof FlowStoppedError && { code: error.code }),
  };
}
