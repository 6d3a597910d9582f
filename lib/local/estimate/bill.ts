import { ALARMS, FUNCTION_DEFAULTS } from '../../aws/defaults.ts';
import { HOUR, SECOND } from '../../core/time.ts';
import { HOURS_PER_MONTH, PRICES } from './prices.ts';
import type { Usage, Writes } from './usage.ts';

const GB = 2 ** 30;

export interface Charge {
  service: 'Lambda' | 'DynamoDB' | 'CloudWatch' | 'Kinesis';
  item: string;
  /** In a month. */
  quantity: number;
  dollars: number;
}

export function billOf(usage: Usage, shards: number): Charge[] {
  const monthly = (HOURS_PER_MONTH * HOUR) / usage.spanMs;
  const { lambda, dynamodb, cloudWatch, kinesis } = PRICES;
  const { ingest, fire } = usage.functions;
  const gbSeconds = (kind: 'ingest' | 'fire'): number =>
    monthly * (usage.functions[kind].ms / SECOND) * (FUNCTION_DEFAULTS[kind].memoryMb / 1024);
  const written = (what: keyof Writes): number =>
    monthly * [usage.writes, ...usage.closings.values()].reduce((total, writes) => total + writes[what], 0);

  const lines: [Charge['service'], item: string, quantity: number, price: number][] = [
    ['Lambda', 'requests', monthly * (ingest.calls + fire.calls), lambda.request],
    ['Lambda', 'ingest GB-seconds', gbSeconds('ingest'), lambda.gbSecond],
    ['Lambda', 'fire GB-seconds', gbSeconds('fire'), lambda.gbSecond],
    ['DynamoDB', 'write units', written('units'), dynamodb.writeUnit],
    ['DynamoDB', 'read units', monthly * usage.readUnits, dynamodb.readUnit],
    ['DynamoDB', 'GB of state', usage.expiringByteMs / usage.spanMs / GB, dynamodb.gbMonth],
    ['DynamoDB', 'GB of results', (written('tableBytes') + written('indexBytes')) / GB, dynamodb.gbMonth],
    ['DynamoDB', 'GB of backups', written('tableBytes') / GB, dynamodb.recoveryGbMonth],
    ['CloudWatch', 'GB of logs', (monthly * usage.logBytes) / GB, cloudWatch.logGb],
    ['CloudWatch', 'metrics', usage.metrics.size, cloudWatch.metricMonth],
    ['CloudWatch', 'alarms', ALARMS.length, cloudWatch.alarmMonth],
    ['Kinesis', 'shard-hours', shards * HOURS_PER_MONTH, kinesis.shardHour],
    ['Kinesis', 'shard-hours of 7-day retention', shards * HOURS_PER_MONTH, kinesis.weekOfRetentionShardHour],
    ['Kinesis', 'PUT units', monthly * usage.putUnits, kinesis.putUnit],
  ];
  return lines.map(([service, item, quantity, price]) => ({ service, item, quantity, dollars: quantity * price }));
}
