import { putField, type Row, type Value } from '../../core/values.ts';
import type { AggregatePlan, MeasurePlan } from '../../flow/plan.ts';
import { ApproxDistinct } from './approx-distinct.ts';
import { Count, Deviation, Sum } from './arithmetic.ts';
import { Distinct } from './distinct.ts';
import { Edge, Extreme } from './extremes.ts';
import type { Fold, Measure, WindowFields } from './fold.ts';
import { Percentile } from './percentile.ts';

function measureOf(node: string, plan: MeasurePlan): Measure {
  const where = `node "${node}", ${plan.function}`;
  const field = plan.field as string;
  switch (plan.function) {
    case 'count':
      return new Count(plan.field);
    case 'sum':
    case 'avg':
      return new Sum(where, field, plan.function === 'avg');
    case 'stddev':
      return new Deviation(where, field);
    case 'min':
    case 'max':
      return new Extreme(field, plan.text, plan.function === 'max' ? 1 : -1);
    case 'first':
    case 'last':
      return new Edge(field, plan.function === 'last' ? 1 : -1);
    case 'countDistinct':
      return new Distinct(field);
    case 'approxCountDistinct':
      return new ApproxDistinct(field);
    case 'percentile':
      return new Percentile(where, field, plan.at as number);
  }
}

export class AggregateFold implements Fold {
  readonly accumulators: Measure[];
  private readonly fields: { name: string; measure: Measure }[];

  constructor(private readonly node: AggregatePlan) {
    this.accumulators = node.measures.map((measure) => measureOf(node.name, measure));
    this.fields = node.measures
      .map(({ name, position }, at) => ({ name, position, measure: this.accumulators[at] }))
      .sort((a, b) => a.position - b.position);
  }

  rows(cell: number, key: Value[], window: WindowFields): Row[] {
    const { groupBy } = this.node;
    const row: Row = {};
    for (let at = 0; at < groupBy.length; at++) putField(row, groupBy[at], key[at]);
    for (const { name, measure } of this.fields) putField(row, name, measure.result(cell));
    row.windowStart = window.windowStart;
    row.windowEnd = window.windowEnd;
    row.windowTime = window.windowTime;
    return [row];
  }
}
