import type { Row } from './values.ts';

/** What a `process` node's code can see and do, for one key at one moment of event time. */
export interface ProcessContext<State, Output> {
  /** The `groupBy` fields of this key. */
  readonly key: Row;
  /** The time of this event or timer, in epoch milliseconds. */
  readonly time: number;
  /** This key's state: plain data, undefined at first. Set it to undefined to free it. */
  state: State | undefined;
  /** Calls `onTimer` when the watermark passes `time`. Replaces this key's timer of the same name. */
  setTimer(time: number, name?: string): void;
  clearTimer(name?: string): void;
  /** Outputs a row at the current `time`. */
  emit(row: Output): void;
}

/** Synchronous and deterministic code: after a fault it runs again on the same events. */
export interface ProcessDefinition<Event = Row, State = unknown, Output = object> {
  onEvent(event: Event, context: ProcessContext<State, Output>): void;
  onTimer?(context: ProcessContext<State, Output>, name: string): void;
}

/** Gives types to the default export of a `process` node's module. */
export function defineProcess<Event = Row, State = unknown, Output = object>(
  definition: ProcessDefinition<Event, State, Output>,
): ProcessDefinition<Event, State, Output> {
  return definition;
}
