import type { ProcessDefinition } from '../core/process.ts';
import type { Row } from '../core/values.ts';
import { FlowError, Report } from './problems.ts';
import type { FlowDefinition, NodeSettings, NodeType } from './schema/flow.ts';
import type { Checked } from './types/expression.ts';
import type { Converted, Declared, Path, Simplify } from './types/paths.ts';
import type { Aggregated, Emitted, Joined, Ranked, Reshaped, Transformed } from './types/rows.ts';
import type {
  Accepting,
  EventType,
  FieldTypes,
  FixedDuration,
  Measure,
  Measures,
  Only,
  Order,
  Renames,
  Reshaping,
  SourceOptions,
  WindowOptions,
} from './types/settings.ts';

declare const TYPES: unique symbol;

/** A built flow, whatever its nodes. */
export interface AnyFlow {
  /** The same flow as a file would hold it. */
  readonly definition: FlowDefinition;
  /** The `code` that `process` nodes were given. */
  readonly processes: Readonly<Record<string, object>>;
  readonly [TYPES]?: { rows: object; events: object };
}

/** The row type of each node, by name. */
export type RowsOf<Built extends AnyFlow> = NonNullable<Built[typeof TYPES]>['rows'];
export type RowOf<Built extends AnyFlow, Node extends keyof RowsOf<Built>> = RowsOf<Built>[Node];

type EventsOf<Built extends AnyFlow> = NonNullable<Built[typeof TYPES]>['events'];
/** The type of the events that producers send to a source. */
export type EventOf<Built extends AnyFlow, Source extends keyof EventsOf<Built>> = EventsOf<Built>[Source];

type None = Record<never, never>;
type With<Rows, Name extends string, R> = Simplify<Rows & { [Node in Name]: R }>;
type SourceRow<Event, Fields> = [Event] extends [never] ? Declared<Fields> : Converted<Event, Fields>;
type Unused<Rows, Name> = Name extends keyof Rows ? 'a name that no other node has' : Name;

/** Each method takes a node's name and its settings as a flow file has them, and gives a new flow with that node. */
export class Flow<Rows extends object = None, Events extends object = None> implements AnyFlow {
  declare readonly [TYPES]?: { rows: Rows; events: Events };

  constructor(
    readonly definition: FlowDefinition,
    readonly processes: Readonly<Record<string, object>> = {},
  ) {}

  /** Rows are typed by `event`, or else by `fields`. With neither, any field name is accepted. */
  source<
    Name extends string,
    Event = never,
    const Fields extends FieldTypes = None,
    const Rename extends Renames = None,
    const Remove extends string = never,
  >(
    name: Unused<Rows, Name>,
    settings: {
      event?: EventType<Event>;
      fields?: Fields & NoInfer<Only<Fields, [Event] extends [never] ? string : Path<Event>>>;
    } & NoInfer<SourceOptions<SourceRow<Event, Fields>>> &
      Reshaping<NoInfer<SourceRow<Event, Fields>>, Rename, Remove>,
  ): Flow<
    With<Rows, Name, Reshaped<SourceRow<Event, Fields>, Rename, Remove>>,
    With<Events, Name, [Event] extends [never] ? Row : Event>
  > {
    const { event: _type, ...written } = settings;
    return this.add(name, 'source', written);
  }

  filter<
    Name extends string,
    From extends keyof Rows,
    const Where extends string,
    const Rename extends Renames = None,
    const Remove extends string = never,
  >(
    name: Unused<Rows, Name>,
    settings: { from: From; where: Checked<Rows[From], Where> } & Reshaping<Rows[From], Rename, Remove>,
  ): Flow<With<Rows, Name, Reshaped<Rows[From], Rename, Remove>>, Events> {
    return this.add(name, 'filter', settings);
  }

  transform<
    Name extends string,
    From extends keyof Rows,
    const Set extends Record<string, string | number | boolean | null>,
    const Rename extends Renames = None,
    const Remove extends string = never,
  >(
    name: Unused<Rows, Name>,
    settings: {
      from: From;
      set: { [Field in keyof Set]: Checked<Rows[From], Set[Field]> };
    } & Reshaping<NoInfer<Transformed<Rows[From], Set>>, Rename, Remove>,
  ): Flow<With<Rows, Name, Reshaped<Transformed<Rows[From], Set>, Rename, Remove>>, Events> {
    return this.add(name, 'transform', settings);
  }

  dedupe<
    Name extends string,
    From extends keyof Rows,
    const Rename extends Renames = None,
    const Remove extends string = never,
  >(
    name: Unused<Rows, Name>,
    settings: {
      from: From;
      by: readonly NoInfer<Path<Rows[From]>>[];
      within: FixedDuration;
    } & Reshaping<Rows[From], Rename, Remove>,
  ): Flow<With<Rows, Name, Reshaped<Rows[From], Rename, Remove>>, Events> {
    return this.add(name, 'dedupe', settings);
  }

  aggregate<
    Name extends string,
    From extends keyof Rows,
    const Written extends Record<string, Measure<Rows[From]>>,
    const Group extends Path<Rows[From]> & string = never,
    const Rename extends Renames = None,
    const Remove extends string = never,
  >(
    name: Unused<Rows, Name>,
    settings: {
      from: From;
      window?: WindowOptions;
      groupBy?: readonly Group[];
      aggregates: Written & NoInfer<Measures<Rows[From], Written>>;
    } & Reshaping<NoInfer<Aggregated<Rows[From], Group, Written>>, Rename, Remove>,
  ): Flow<With<Rows, Name, Reshaped<Aggregated<Rows[From], Group, Written>, Rename, Remove>>, Events> {
    return this.add(name, 'aggregate', settings);
  }

  topN<
    Name extends string,
    From extends keyof Rows,
    const Rename extends Renames = None,
    const Remove extends string = never,
  >(
    name: Unused<Rows, Name>,
    settings: {
      from: From;
      window?: WindowOptions;
      groupBy?: readonly NoInfer<Path<Rows[From]>>[];
      n: number;
      orderBy: readonly NoInfer<Order<Rows[From]>>[];
    } & Reshaping<NoInfer<Ranked<Rows[From]>>, Rename, Remove>,
  ): Flow<With<Rows, Name, Reshaped<Ranked<Rows[From]>, Rename, Remove>>, Events> {
    return this.add(name, 'topN', settings);
  }

  join<
    Name extends string,
    Left extends keyof Rows,
    Right extends keyof Rows,
    const On extends Record<string, Path<Rows[Right]>>,
    Kind extends 'inner' | 'left' = 'inner',
    const Rename extends Renames = None,
    const Remove extends string = never,
  >(
    name: Unused<Rows, Name>,
    settings: {
      from: readonly [Left, Right];
      window?: WindowOptions;
      on: On & NoInfer<Only<On, Path<Rows[Left]>>>;
      kind?: Kind;
    } & Reshaping<NoInfer<Joined<Rows, Left, Right, Kind>>, Rename, Remove>,
  ): Flow<With<Rows, Name, Reshaped<Joined<Rows, Left, Right, Kind>, Rename, Remove>>, Events> {
    return this.add(name, 'join', settings);
  }

  sort<
    Name extends string,
    From extends keyof Rows,
    const Rename extends Renames = None,
    const Remove extends string = never,
  >(
    name: Unused<Rows, Name>,
    settings: { from: From } & Reshaping<Rows[From], Rename, Remove>,
  ): Flow<With<Rows, Name, Reshaped<Rows[From], Rename, Remove>>, Events> {
    return this.add(name, 'sort', settings);
  }

  /** `code` is the default export of `module`. It types the rows, and lets tests run the flow without its files. */
  process<
    Name extends string,
    From extends keyof Rows,
    Event = Row,
    State = unknown,
    Output = Row,
    const Rename extends Renames = None,
    const Remove extends string = never,
  >(
    name: Unused<Rows, Name>,
    settings: {
      from: From;
      groupBy?: readonly NoInfer<Path<Rows[From]>>[];
      module: string;
      code?: ProcessDefinition<Event, State, Output> & NoInfer<Accepting<Rows[From], Event>>;
    } & Reshaping<NoInfer<Emitted<Output>>, Rename, Remove>,
  ): Flow<With<Rows, Name, Reshaped<Emitted<Output>, Rename, Remove>>, Events> {
    const { code, ...written } = settings;
    return this.add(name, 'process', written, code && { [name]: code });
  }

  private add<Next>(name: string, type: NodeType, settings: object, code?: Record<string, object>): Next {
    const { definition, processes } = this;
    if (Object.hasOwn(definition.nodes, name)) {
      const report = new Report().at('nodes', name);
      report.add('the flow already has a node of this name', 'Give each node its own name.');
      throw new FlowError(report.problems);
    }
    const nodes = { ...definition.nodes, [name]: { type, ...settings } as NodeSettings };
    return new Flow({ ...definition, nodes }, { ...processes, ...code }) as Next;
  }
}

/** Starts a flow. Make the finished one the default export of its module. */
export function flow(name: string, options: { version?: number } = {}): Flow {
  return new Flow({ name, ...options, nodes: {} });
}

/** States the type of a source's events, as in `event: eventType<Order>()`. Nothing checks it at run time. */
export function eventType<Event extends object>(): EventType<Event> {
  return {};
}

/** Goes by shape, since a flow may have been built by another copy of this package. */
export function isFlow(value: unknown): value is AnyFlow {
  return typeof value === 'object' && value !== null && 'definition' in value && 'processes' in value;
}

export function definitionOf(flowOrDefinition: unknown): unknown {
  return isFlow(flowOrDefinition) ? flowOrDefinition.definition : flowOrDefinition;
}
