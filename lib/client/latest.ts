import type { StoredResult } from '../aws/result-reader.ts';

export interface LatestOptions {
  /** Also take a window that has not ended, or that has only been written early. */
  early?: boolean;
  /** Also take a window whose start the stream no longer held when the flow began. */
  partial?: boolean;
}

async function* byWindow(results: AsyncIterable<StoredResult>): AsyncGenerator<StoredResult[]> {
  let rows: StoredResult[] = [];
  for await (const result of results) {
    if (rows.length && (rows[0].time !== result.time || rows[0].window?.start !== result.window?.start)) {
      yield rows;
      rows = [];
    }
    rows.push(result);
  }
  if (rows.length) yield rows;
}

/** A window is taken or skipped whole, since some of its rows would pass for all of them. */
export async function latestWindow(
  newestFirst: AsyncIterable<StoredResult>,
  { early, partial }: LatestOptions,
): Promise<StoredResult[]> {
  for await (const rows of byWindow(newestFirst)) {
    if (rows.every((row) => (early || row.firedBy !== 'early') && (partial || !row.partial))) return rows.reverse();
  }
  return [];
}
