import { Duration, Stack } from 'aws-cdk-lib';
import {
  Alarm,
  type AlarmProps,
  AlarmStatusWidget,
  ComparisonOperator,
  Dashboard,
  GraphWidget,
  Metric,
  TreatMissingData,
} from 'aws-cdk-lib/aws-cloudwatch';
import { SnsAction } from 'aws-cdk-lib/aws-cloudwatch-actions';
import type { Construct } from 'constructs';
import { ALARMS, type AlarmName, METRIC_NAMESPACE, type MetricName } from '../lib/aws/defaults.ts';
import { MINUTE, SECOND } from '../lib/core/time.ts';
import { type Plan, sourcesOf } from '../lib/flow/plan.ts';
import type { FlowVersion } from './flow-version.ts';
import type { AlarmSettings } from './props.ts';

export type Alarms = Partial<Record<AlarmName, Alarm>>;

const period = Duration.minutes(5);

/** The metrics that alarms watch, by alarm. */
export function metricsOf(version: FlowVersion, plan: Plan): Record<AlarmName, Metric> {
  const dimensionsMap = { stack: Stack.of(version).stackName, flow: plan.name };
  const own = (metricName: MetricName, statistic: string): Metric =>
    new Metric({ namespace: METRIC_NAMESPACE, metricName, dimensionsMap, statistic, period });
  return {
    stopped: own('Running', 'Maximum'),
    watermarkLag: own('WatermarkLag', 'Minimum'),
    stuckShard: own('ShardWait', 'Maximum'),
    ingestBehind: version.ingest.metric('IteratorAge', { statistic: 'Maximum', period }),
    lateEvents: own('LateEvents', 'Sum'),
    rejectedEvents: own('RejectedEvents', 'Sum'),
  };
}

/** The lag of a healthy stream that is just going quiet. */
function naturalLagMs(plan: Plan): number {
  const lags = sourcesOf(plan).map(
    ({ time, idle }) => (time.mode === 'event' ? time.outOfOrderness : 0) + idle.afterMs,
  );
  return Math.max(...lags);
}

export function makeAlarms(scope: Construct, version: FlowVersion, plan: Plan, settings: AlarmSettings): Alarms {
  const lagMs = settings.watermarkLag?.toMilliseconds() ?? naturalLagMs(plan) + 15 * MINUTE;
  const waitMs = settings.shardWait?.toMilliseconds() ?? 10 * MINUTE;
  const rules: Record<AlarmName, Partial<AlarmProps> & { threshold: number }> = {
    stopped: {
      alarmDescription: 'No call of the fire function has succeeded. See `tidemark status` and its log.',
      threshold: 1,
      comparisonOperator: ComparisonOperator.LESS_THAN_THRESHOLD,
      evaluationPeriods: 2,
      treatMissingData: TreatMissingData.BREACHING,
    },
    watermarkLag: {
      alarmDescription: 'Events arrive, but the watermark is far behind the clock. `tidemark status` names the shard.',
      threshold: lagMs / SECOND,
      evaluationPeriods: 3,
    },
    stuckShard: {
      alarmDescription:
        "A shard has a record that ingest does not read. See the mapping and the ingest function's log.",
      threshold: waitMs / SECOND,
    },
    ingestBehind: {
      alarmDescription: 'Ingest is reading old records. They are lost if they expire from the stream first.',
      threshold: waitMs,
      evaluationPeriods: 3,
    },
    lateEvents: {
      alarmDescription: 'Events came after their window had closed. `tidemark late` lists them.',
      threshold: settings.lateEvents ?? 1,
    },
    rejectedEvents: {
      alarmDescription: 'Events could not be read, or rows could not be stored. `tidemark rejected` lists them.',
      threshold: settings.rejectedEvents ?? 1,
    },
  };
  const metrics = metricsOf(version, plan);
  const alarms: Alarms = {};
  for (const name of ALARMS) {
    const defaults = { metric: metrics[name], evaluationPeriods: 1, treatMissingData: TreatMissingData.NOT_BREACHING };
    const alarm = new Alarm(scope, `Alarm-${name}`, { ...defaults, ...rules[name] });
    // By the time the function exists, the guard has sent the first sign of life.
    alarm.node.addDependency(version.fire.node.findChild('Resource'));
    if (settings.topic) {
      alarm.addAlarmAction(new SnsAction(settings.topic));
      alarm.addOkAction(new SnsAction(settings.topic));
    }
    alarms[name] = alarm;
  }
  return alarms;
}

export function makeDashboard(scope: Construct, version: FlowVersion, plan: Plan, alarms: Alarm[]): Dashboard {
  const metrics = metricsOf(version, plan);
  const graph = (title: string, ...left: Metric[]) => new GraphWidget({ title, left, width: 8 });
  const perFunction = (name: string, statistic: string): Metric[] =>
    (['ingest', 'fire'] as const).map((label) => version[label].metric(name, { statistic, period, label }));
  return new Dashboard(scope, 'Dashboard', {
    widgets: [
      ...(alarms.length ? [[new AlarmStatusWidget({ alarms, width: 24 })]] : []),
      [
        graph('Watermark lag and shard wait (s)', metrics.watermarkLag, metrics.stuckShard),
        graph('Age of the records being read (ms)', metrics.ingestBehind),
        graph('Late and rejected events', metrics.lateEvents, metrics.rejectedEvents),
      ],
      [
        graph('Calls', ...perFunction('Invocations', 'Sum')),
        graph('Failed calls', ...perFunction('Errors', 'Sum')),
        graph('Duration, p99 (ms)', ...perFunction('Duration', 'p99')),
      ],
    ],
  });
}
