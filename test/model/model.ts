import { keyText } from '../../lib/core/json.ts';
import type { Window } from '../../lib/core/time.ts';
import type { Row } from '../../lib/core/values.ts';
import { aggregate, byCodePoint, compare, field } from './aggregates.ts';
import { EXPRESSIONS, millis, type NodeDefinition, type Nodes, processOf } from './definition.ts';
import { isSpent, Sessions } from './lateness.ts';
import { windowsHolding } from './windows.ts';

// What a flow's outputs hold, worked out afresh from all its events. It shares no logic with the engine.

export interface ModelEvent {
  source: string;
  row: Row;
  time: number;
  /** Lower for an earlier arrival. */
  rank: number;
  /** The flow's watermark when the event was read. */
  seen: number;
}

interface Item {
  row: Row;
  time: number;
  tie: [number, string, number];
  window?: Window;
  /** Set while the item can still come too late. */
  event?: ModelEvent;
}

/** Every item with a time below `complete` is in `items`. */
interface Stream {
  items: Item[];
  complete: number;
}

interface Pane {
  window: Window;
  group: string;
  items: Item[];
}

/** Whether an event missed a window of a node. `byWatermark` is what follows from the event's `seen`. */
export type Missed = (miss: { node: string; event: ModelEvent; window?: Window; byWatermark: boolean }) => boolean;

const inTimeOrder = (a: Item, b: Item) =>
  a.time - b.time || a.tie[0] - b.tie[0] || byCodePoint(a.tie[1], b.tie[1]) || a.tie[2] - b.tie[2];
const groupOf = (row: Row, paths: string[] = []) => keyText(paths.map((path) => field(row, path)));
const keyFields = (row: Row, paths: string[] = []) => Object.fromEntries(paths.map((path) => [path, field(row, path)]));

function grouped<T>(items: T[], keyOf: (item: T) => string): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}

function reshape(row: Row, { rename = {}, remove = [] }: NodeDefinition): Row {
  const renamed = Object.entries(row).map(([name, value]) => [rename[name] ?? name, value] as const);
  return Object.fromEntries(renamed.filter(([name]) => !remove.includes(name)));
}

function topRows({ orderBy = [], n }: NodeDefinition, rows: Row[]): Row[] {
  const ranked = rows.toSorted((a, b) => {
    for (const { asc, desc } of orderBy) {
      const [x, y] = [a, b].map((row) => field(row, (asc ?? desc) as string));
      const order = x === null || y === null ? Number(x === null) - Number(y === null) : compare(x, y) * (asc ? 1 : -1);
      if (order) return order;
    }
    return 0;
  });
  return ranked.slice(0, n).map((row, i) => ({ ...row, topN: i + 1 }));
}

export class Model {
  readonly late = new Set<ModelEvent>();
  private readonly streams = new Map<string, Stream>();

  constructor(
    private readonly nodes: Nodes,
    private readonly events: ModelEvent[],
    private readonly watermark: number,
    private readonly options: { missed?: Missed; orderedBelow?: number } = {},
  ) {
    for (const [name, node] of Object.entries(nodes)) {
      const { items, complete } = this.run(name, node);
      const shaped =
        node.rename || node.remove ? items.map((item) => ({ ...item, row: reshape(item.row, node) })) : items;
      this.streams.set(name, { items: shaped, complete });
    }
  }

  outputs(): string[] {
    const read = Object.values(this.nodes).flatMap((node) => node.from ?? []);
    return Object.keys(this.nodes).filter((name) => this.nodes[name].output || !read.includes(name));
  }

  rows(name: string): Row[] {
    return this.stream(name).items.map(({ row }) => row);
  }

  private stream(name: NodeDefinition['from']): Stream {
    return this.streams.get(name as string) as Stream;
  }

  private run(name: string, node: NodeDefinition): Stream {
    if (node.type === 'source') {
      const events = this.events.filter(({ source }) => source === name);
      const items = events.map(
        (event): Item => ({ row: event.row, time: event.time, tie: [event.rank, '', 0], event }),
      );
      return { items, complete: this.watermark };
    }
    if (node.type === 'join') return this.join(name, node);
    const input = this.stream(node.from);
    const mapped = (items: Item[]) => ({ items, complete: input.complete });
    const ordered = { ...input, complete: Math.min(input.complete, this.options.orderedBelow ?? Infinity) };
    switch (node.type) {
      case 'filter':
        return mapped(input.items.filter(({ row }) => EXPRESSIONS[node.where as string](row)));
      case 'transform': {
        const set = (row: Row) => Object.entries(node.set ?? {}).map(([to, text]) => [to, EXPRESSIONS[text](row)]);
        return mapped(
          input.items.map((item) => ({ ...item, row: { ...item.row, ...Object.fromEntries(set(item.row)) } })),
        );
      }
      case 'dedupe':
        return mapped(this.dedupe(name, node, input.items));
      case 'sort':
        return mapped(this.released(name, ordered));
      case 'process':
        return mapped(this.process(node, this.released(name, ordered), ordered.complete));
      default:
        return this.windowed(
          name,
          node,
          input,
          ({ row }) => groupOf(row, node.groupBy),
          (items) => {
            const rows = items.map(({ row }) => row);
            if (node.type === 'topN') return topRows(node, rows);
            const measures = Object.entries(node.aggregates ?? {}).map(([to, measure]) => [
              to,
              aggregate(measure, rows),
            ]);
            return [{ ...keyFields(rows[0], node.groupBy), ...Object.fromEntries(measures) }];
          },
        );
    }
  }

  private misses(node: string, { event }: Item, isLate: (watermark: number) => boolean, window?: Window): boolean {
    const { missed = ({ byWatermark }) => byWatermark } = this.options;
    if (!event || !missed({ node, event, window, byWatermark: isLate(event.seen) })) return false;
    this.late.add(event);
    return true;
  }

  private dedupe(name: string, { by, within }: NodeDefinition, items: Item[]): Item[] {
    const reach = millis(within);
    const kept: Item[] = [];
    for (const item of items) {
      if (this.misses(name, item, (watermark) => isSpent(this.nodes, name, item.time, watermark))) continue;
      const repeats = (first: Item) =>
        Math.abs(first.time - item.time) <= reach && groupOf(first.row, by) === groupOf(item.row, by);
      if (!kept.some(repeats)) kept.push(item);
    }
    return kept;
  }

  private released(name: string, { items, complete }: Stream): Item[] {
    return items
      .filter((item) => !this.misses(name, item, (watermark) => item.time < watermark) && item.time < complete)
      .map((item) => ({ ...item, event: undefined }))
      .sort(inTimeOrder);
  }

  private process(node: NodeDefinition, items: Item[], complete: number): Item[] {
    const code = processOf(node.module as string);
    const emitted: Item[] = [];
    for (const [group, events] of grouped(items, ({ row }) => groupOf(row, node.groupBy))) {
      const timers = new Map<string, number>();
      const context = {
        key: keyFields(events[0].row, node.groupBy),
        time: 0,
        state: undefined,
        setTimer: (time: number, name = '') => timers.set(name, time),
        clearTimer: (name = '') => timers.delete(name),
        emit: (row: object) => emitted.push({ row: row as Row, time: context.time, tie: [0, group, emitted.length] }),
      };
      const fireBefore = (limit: number) => {
        for (;;) {
          const [next] = [...timers].sort((a, b) => a[1] - b[1]);
          if (!next || next[1] >= limit) return;
          timers.delete(next[0]);
          context.time = next[1];
          code.onTimer?.(context, next[0]);
        }
      };
      for (const { row, time } of events) {
        fireBefore(time);
        context.time = time;
        code.onEvent(row, context);
      }
      fireBefore(complete);
    }
    return emitted;
  }

  private join(name: string, node: NodeDefinition): Stream {
    const [leftName, rightName] = node.from as string[];
    const [left, right] = [this.stream(leftName), this.stream(rightName)];
    const lefts = new Set(left.items.map((item) => ({ ...item })));
    const paths = (item: Item) => (lefts.has(item) ? Object.keys(node.on ?? {}) : Object.values(node.on ?? {}));
    const hasKey = (item: Item) => paths(item).every((path) => field(item.row, path) !== null);
    const positions = new Map<ModelEvent | undefined, number>(this.events.map((event, i) => [event, i]));
    const position = (item: Item) => positions.get(item.event) ?? -1;
    const items = [...lefts, ...right.items].sort((a, b) => position(a) - position(b));
    const input = { items, complete: Math.min(left.complete, right.complete) };
    return this.windowed(
      name,
      node,
      input,
      (item) => groupOf(item.row, paths(item)),
      (pane) =>
        pane
          .filter((item) => lefts.has(item))
          .flatMap((item) => {
            const matches = pane.filter((other) => !lefts.has(other) && hasKey(other)).map(({ row }) => row);
            const partners = matches.length || node.kind !== 'left' ? matches : [null];
            return partners.map((partner) => ({ [leftName]: item.row, [rightName]: partner }));
          }),
    );
  }

  private windowed(
    name: string,
    node: NodeDefinition,
    input: Stream,
    keyOf: (item: Item) => string,
    rowsOf: (items: Item[]) => Row[],
  ): Stream {
    const isSession = node.window?.type === 'session';
    const complete = input.complete - (isSession ? 1 : 0);
    const panes = [...grouped(input.items, keyOf)].flatMap(([group, items]) =>
      isSession ? this.sessionPanes(name, node, group, items) : this.alignedPanes(name, node, group, items),
    );
    const items = panes
      .filter(({ window }) => window.end <= complete)
      .flatMap(({ window, group, items }) => {
        const [windowStart, windowEnd, windowTime] = [window.start, window.end, window.end - 1].map((time) =>
          new Date(time).toISOString(),
        );
        return rowsOf(items.toSorted(inTimeOrder)).map(
          (row, i): Item => ({
            row: { ...row, windowStart, windowEnd, windowTime },
            time: window.end - 1,
            tie: [window.start, group, i],
            window,
          }),
        );
      });
    return { items, complete };
  }

  private alignedPanes(name: string, node: NodeDefinition, group: string, items: Item[]): Pane[] {
    const lateness = millis(node.window?.allowedLateness);
    const placed = items.flatMap((item) =>
      (node.window ? windowsHolding(item.time, node.window) : [item.window as Window])
        .filter((window) => !this.misses(name, item, (watermark) => window.end + lateness <= watermark, window))
        .map((window) => ({ window, item })),
    );
    const panes = grouped(placed, ({ window }) => `${window.start} ${window.end}`);
    return [...panes.values()].map((pane) => ({ window: pane[0].window, group, items: pane.map(({ item }) => item) }));
  }

  private sessionPanes(name: string, node: NodeDefinition, group: string, items: Item[]): Pane[] {
    const sessions = new Sessions(millis(node.window?.gap), millis(node.window?.allowedLateness));
    const counted = items.filter((item) => {
      const late = this.misses(name, item, (watermark) => sessions.isLate(item.time, watermark));
      if (!late) sessions.add(item.time, item.event?.seen ?? -Infinity);
      return !late;
    });
    return sessions.all().map((window) => ({
      window,
      group,
      items: counted.filter(({ time }) => window.start <= time && time < window.end),
    }));
  }
}
