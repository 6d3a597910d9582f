import { messageOf } from '../../core/errors.ts';
import type { FlowView, SaveRequest } from '../api.ts';
import { type JsonObject, sameJson } from '../json-data.ts';
import { apiPath, get, post, ServerError } from './requests.ts';

const POLL_MS = 600;
const TYPING_PAUSE_MS = 250;

export interface FlowState {
  view?: FlowView;
  /** Edits that the file does not have yet. */
  draft?: JsonObject;
  failure?: ServerError;
  notice?: string;
}

/** Keeps the page and the flow's file in step. Requests go one at a time, so an old answer never hides a newer one. */
export class FlowStore {
  state: FlowState = {};
  private readonly listeners = new Set<() => void>();
  private queue: Promise<unknown> = Promise.resolve();
  private gesture = { id: '', field: undefined as Element | undefined };
  private saveTimer: number | undefined;

  readonly subscribe = (listener: () => void): (() => void) => {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  };

  async watch(): Promise<void> {
    await this.enqueue(() => (this.state.draft ? this.retry() : this.poll()));
    setTimeout(() => this.watch(), POLL_MS);
  }

  readonly edit = (change: (definition: JsonObject) => JsonObject): void => {
    const { view, draft } = this.state;
    if (!view || view.locked) return;
    const field = document.activeElement?.closest('[data-typing]') ?? undefined;
    if (!field || field !== this.gesture.field) this.gesture = { id: crypto.randomUUID(), field };
    this.update({ draft: change(draft ?? view.definition), failure: undefined, notice: undefined });
    clearTimeout(this.saveTimer);
    this.saveTimer = setTimeout(() => this.enqueue(() => this.save()), field ? TYPING_PAUSE_MS : 0);
  };

  endGesture(): void {
    this.gesture.field = undefined;
  }

  travel(direction: 'undo' | 'redo'): void {
    this.endGesture();
    this.enqueue(async () => {
      await this.save();
      // Undoing an edit that could not be saved is forgetting it.
      if (this.state.draft) return this.update({ draft: undefined, failure: undefined });
      this.update({ view: await post<FlowView>(apiPath(direction), { revision: this.state.view?.revision }) });
    });
  }

  setSample(source: string, name: string, content: Blob): void {
    this.enqueue(async () => {
      await this.save();
      await post(apiPath('sample', { source, name }), content).catch((error) => this.notify(messageOf(error)));
      await this.poll();
    });
  }

  notify(notice: string | undefined): void {
    this.update({ notice });
  }

  private update(change: FlowState): void {
    this.state = { ...this.state, ...change };
    for (const listener of this.listeners) listener();
  }

  private enqueue(work: () => Promise<void>): Promise<unknown> {
    this.queue = this.queue.then(work).catch((error) => {
      const failure = error instanceof ServerError ? error : new ServerError(0, messageOf(error));
      this.update(failure.status === 409 ? { draft: undefined, notice: failure.message } : { failure });
    });
    return this.queue;
  }

  private async poll(): Promise<void> {
    const view = await get<FlowView>(apiPath('flow'));
    // An edit made meanwhile builds on the old revision, and must be saved against that one.
    if (this.state.draft) return;
    if (this.state.failure || !sameJson(view, this.state.view)) this.update({ view, failure: undefined });
  }

  private async retry(): Promise<void> {
    if (this.state.failure?.status !== 0) return;
    this.update({ failure: undefined });
    await this.save();
  }

  private async save(): Promise<void> {
    const { draft, view, failure } = this.state;
    if (!draft || !view || failure) return;
    const request: SaveRequest = { revision: view.revision, definition: draft, gesture: this.gesture.id };
    const saved = await post<FlowView>(apiPath('flow'), request);
    this.update({ view: saved, draft: this.state.draft === draft ? undefined : this.state.draft });
  }
}
