import type { Engine } from '../engine/engine.ts';
import type { Emission } from '../engine/items.ts';
import type { Feed } from './run-feed.ts';
import { SourceWatermarks } from './run-watermark.ts';

/** What the engine emits, a piece of input at a time. Each step must be run to its end before the next is taken. */
export type Steps = AsyncIterable<Iterable<Emission>>;

/** Files are complete, so the watermark waits for their end. */
export async function* completeSteps(engine: Engine, feeds: Feed[]): Steps {
  for (const feed of feeds) {
    for (let input = await feed.next(); input; input = await feed.next()) yield engine.feed(feed.source.name, input);
  }
}

/** Always reads the source that is furthest behind. The clock stands still, so no source is ever idle. */
export async function* replaySteps(engine: Engine, feeds: Feed[], now: number): Steps {
  const watermarks = new SourceWatermarks(
    engine,
    feeds.map(({ source }) => source),
    now,
  );
  const reached = ({ source }: Feed): number => engine.progress(source.name).watermark;
  for (let unread = feeds; unread.length > 0; ) {
    const feed = unread.reduce((slowest, other) => (reached(other) < reached(slowest) ? other : slowest));
    const input = await feed.next();
    if (input) {
      yield engine.replay(feed.source.name, input, watermarks.ceiling(feed.source, now));
    } else {
      watermarks.ended(feed.source);
      unread = unread.filter((other) => other !== feed);
    }
  }
}
