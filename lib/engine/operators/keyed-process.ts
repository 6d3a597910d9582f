import FlatQueue from 'flatqueue';
import { ProcessError } from '../../core/errors.ts';
import { keyText } from '../../core/json.ts';
import { compareText } from '../../core/order.ts';
import type { ProcessContext, ProcessDefinition } from '../../core/process.ts';
import { loadValue, type Stored, storeValue } from '../../core/stored.ts';
import { isoTime, LATEST_TIME } from '../../core/time.ts';
import { getField, isRow, putField, type Row, toValue, type Value } from '../../core/values.ts';
import type { ProcessPlan } from '../../flow/plan.ts';
import { Item, rowOf } from '../items.ts';
import { PageReader, PageWriter } from '../tables/pages.ts';

interface KeyState {
  group: string;
  key: Row;
  state: unknown;
  timers: Map<string, number>;
}

interface Timer {
  owner: KeyState;
  name: string;
  time: number;
}

const isSet = ({ owner, name, time }: Timer): boolean => owner.timers.get(name) === time;
const byKeyAndName = (a: Timer, b: Timer): number =>
  compareText(a.owner.group, b.owner.group) || compareText(a.name, b.name);

/** Runs a user's code on ordered rows, with state and timers for each key. */
export class KeyedProcess {
  readonly groupBy: string[];
  private keys = new Map<string, KeyState>();
  /** Replaced and cleared timers stay queued, and are skipped. */
  private timers = new FlatQueue<Timer>();
  private queuedWhenRebuilt = 0;
  private readonly touched = new Set<KeyState>();
  private emitted: Item[] = [];
  /** How many rows each key has emitted at the time `now`. */
  private readonly positions = new Map<string, number>();
  private now = -Infinity;

  constructor(
    private readonly node: ProcessPlan,
    private readonly code: ProcessDefinition,
    private readonly origin?: KeyedProcess,
  ) {
    this.groupBy = node.groupBy;
  }

  get size(): number {
    return this.keys.size;
  }

  *run(released: Iterable<Item[]>, watermark: number): Iterable<Item[]> {
    for (const items of released) {
      for (const item of items) {
        while (this.fireNextTimers(item.time, true)) if (this.emitted.length) yield this.emitted.splice(0);
        this.handle(item);
      }
      yield this.emitted.splice(0);
    }
    // At the end of the input, a timer that sets the next one would never stop.
    while (this.fireNextTimers(watermark, watermark < Infinity)) yield this.emitted.splice(0);
    this.settle();
  }

  /** Runs up to `limit` as this one would. It copies only the keys that it touches. */
  fork(limit: number): KeyedProcess {
    const fork = new KeyedProcess(this.node, this.code, this);
    for (const { key, timers } of this.keys.values()) {
      for (const time of timers.values()) if (time < limit) fork.stateOf(key);
    }
    return fork;
  }

  save(): Stored {
    const saved = new PageWriter();
    for (const { key, state, timers } of this.keys.values()) {
      const savedState = state === undefined ? [] : [storeValue(state as Value)];
      saved.next().push([storeValue(key), savedState, [...timers].map(([name, time]) => [storeValue(name), time])]);
    }
    return saved.finish();
  }

  restore(stored: Stored): void {
    this.keys = new Map();
    for (const saved = new PageReader<[Stored, Stored[], [Stored, number][]]>(stored); saved.next(); ) {
      const [key, state, timers] = saved.values[saved.at];
      const owner = this.stateOf(loadValue(key) as Row);
      owner.state = state.length ? loadValue(state[0]) : undefined;
      owner.timers = new Map(timers.map(([name, time]) => [loadValue(name) as string, time]));
    }
    this.rebuildQueue();
  }

  private stateOf(row: Row): KeyState {
    const values = this.groupBy.map((field) => getField(row, field) ?? null);
    const group = keyText(values);
    let owner = this.keys.get(group);
    if (!owner) {
      const key: Row = {};
      for (const [at, field] of this.groupBy.entries()) putField(key, field, toValue(values[at]));
      owner = { group, key: Object.freeze(key), state: undefined, timers: new Map() };
      this.keys.set(group, owner);
      const original = this.origin?.keys.get(group);
      if (original) this.inherit(owner, original);
    }
    return owner;
  }

  private inherit(owner: KeyState, { key, state, timers }: KeyState): void {
    owner.key = Object.freeze(toValue(key) as Row);
    owner.state = state === undefined ? undefined : toValue(state);
    for (const [name, time] of timers) this.setTimer({ owner, name, time });
  }

  private handle({ held, time, order }: Item): void {
    // The code may change its event, which other nodes must not see.
    const event = typeof held === 'string' ? rowOf(held) : (toValue(held) as Row);
    const owner = this.stateOf(event);
    try {
      this.call(owner, time, 'event', (context) => this.code.onEvent(event, context));
    } catch (error) {
      const where = `the event at ${isoTime(time)} (${order[1]}, line ${order[2]})`;
      throw new ProcessError(this.node.name, rowOf(held), where, error);
    }
  }

  /** Fires the timers of the earliest time, if that is before `limit`. */
  private fireNextTimers(limit: number, maySetMore: boolean): boolean {
    const time = this.timers.peekValue();
    if (time === undefined || time >= limit) return false;
    const due: Timer[] = [];
    while (this.timers.peekValue() === time) due.push(this.timers.pop() as Timer);
    for (const timer of due.sort(byKeyAndName)) {
      if (!isSet(timer)) continue;
      const { owner, name } = timer;
      owner.timers.delete(name);
      try {
        this.call(owner, time, maySetMore ? 'timer' : 'last timer', (context) => this.code.onTimer?.(context, name));
      } catch (error) {
        throw new ProcessError(this.node.name, { key: owner.key, timer: name }, `a timer at ${isoTime(time)}`, error);
      }
    }
    return true;
  }

  private call(
    owner: KeyState,
    time: number,
    cause: 'event' | 'timer' | 'last timer',
    run: (context: ProcessContext<unknown, object>) => unknown,
  ): void {
    if (time !== this.now) this.positions.clear();
    this.now = time;
    const context: ProcessContext<unknown, object> = {
      key: owner.key,
      time,
      state: owner.state,
      setTimer: (at, name = '') => {
        if (!Number.isFinite(at) || at > LATEST_TIME) throw new RangeError(`${at} is not a time in epoch milliseconds`);
        if (cause !== 'event' && at <= time) throw new RangeError('a timer can only set a later one');
        if (cause !== 'last timer') this.setTimer({ owner, name: String(name), time: Math.max(Math.ceil(at), time) });
      },
      clearTimer: (name = '') => void owner.timers.delete(String(name)),
      emit: (row) => this.emit(owner, toValue(row)),
    };
    const returned = run(context);
    if (returned instanceof Promise) {
      returned.catch(() => {});
      throw new TypeError('its code must not be async');
    }
    owner.state = context.state;
    this.touched.add(owner);
  }

  private setTimer(timer: Timer): void {
    if (isSet(timer)) return;
    timer.owner.timers.set(timer.name, timer.time);
    this.timers.push(timer, timer.time);
    if (this.timers.length > this.queuedWhenRebuilt * 2 + 4096) this.rebuildQueue();
  }

  private emit({ group }: KeyState, row: Value): void {
    if (!isRow(row)) throw new TypeError('emit takes an object');
    const position = (this.positions.get(group) ?? 0) + 1;
    this.positions.set(group, position);
    this.emitted.push(new Item(row, this.now, [0, group, position], undefined, group));
  }

  /** Checks now, not at the next snapshot, that state can be stored, and forgets keys that hold nothing. */
  private settle(): void {
    for (const owner of this.touched) {
      try {
        if (owner.state !== undefined) owner.state = toValue(owner.state);
        else if (!owner.timers.size) this.keys.delete(owner.group);
      } catch (error) {
        throw new ProcessError(this.node.name, { key: owner.key }, "storing a key's state", error);
      }
    }
    this.touched.clear();
  }

  private rebuildQueue(): void {
    this.timers = new FlatQueue();
    for (const owner of this.keys.values()) {
      for (const [name, time] of owner.timers) this.timers.push({ owner, name, time }, time);
    }
    this.queuedWhenRebuilt = this.timers.length + this.keys.size;
  }
}
