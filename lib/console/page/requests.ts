import { useEffect, useState } from 'react';
import { messageOf } from '../../core/errors.ts';

/** `status` is 0 when the server did not answer. */
export class ServerError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export function apiPath(name: string, query: Record<string, string | number | boolean> = {}): string {
  return `api/${name}?${new URLSearchParams(Object.entries(query).map(([key, value]) => [key, `${value}`]))}`;
}

export async function get<T>(path: string, init?: RequestInit): Promise<T> {
  const response = await fetch(path, init).catch(() => {
    throw new ServerError(0, 'The console is not answering. Is `tidemark console` still running?');
  });
  const body = await response.json();
  if (!response.ok) throw new ServerError(response.status, body.error);
  return body;
}

export function post<T>(path: string, body: object = {}): Promise<T> {
  const raw = body instanceof Blob;
  return get(path, {
    method: 'POST',
    headers: { 'content-type': raw ? 'application/octet-stream' : 'application/json' },
    body: raw ? body : JSON.stringify(body),
  });
}

export interface Fetched<T> {
  data?: T;
  error?: string;
}

/** Fetches when the path changes, and again at an interval if given one. Old data stays until new data arrives. */
export function useFetched<T>(path: string, everyMs?: number): Fetched<T> {
  const [fetched, setFetched] = useState<Fetched<T>>({});
  useEffect(() => {
    const stop = new AbortController();
    let timer: number | undefined;
    const load = async (): Promise<void> => {
      const next = await get<T>(path, { signal: stop.signal }).then(
        (data) => ({ data, error: undefined }),
        (error) => ({ error: messageOf(error) }),
      );
      if (stop.signal.aborted) return;
      setFetched((last) => ({ ...last, ...next }));
      if (everyMs) timer = setTimeout(load, everyMs);
    };
    load();
    return () => {
      stop.abort();
      clearTimeout(timer);
    };
  }, [path, everyMs]);
  return fetched;
}
