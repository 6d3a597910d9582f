import type { Input } from '../decode/input.ts';
import type { Engine } from '../engine/engine.ts';
import type { Feed } from './run-feed.ts';
import type { Steps } from './run-steps.ts';
import { SourceWatermarks } from './run-watermark.ts';

const TICK_MS = 100;

type Arrival = { feed: Feed; input: Input | undefined } | { error: unknown };

/** Takes input from whichever source has some, and between inputs lets the clock make sources idle. */
export async function* liveSteps(engine: Engine, feeds: Feed[], clock: () => number): Steps {
  const watermarks = new SourceWatermarks(
    engine,
    feeds.map(({ source }) => source),
    clock(),
  );
  const arrivals: Arrival[] = [];
  let wake = (): void => {};
  const arrive = (arrival: Arrival): void => {
    arrivals.push(arrival);
    wake();
  };
  const listen = (feed: Feed): void => {
    feed.next().then(
      (input) => arrive({ feed, input }),
      (error) => arrive({ error }),
    );
  };
  const pause = (): Promise<void> =>
    new Promise((resolve) => {
      const timer = setTimeout(resolve, TICK_MS);
      wake = () => {
        clearTimeout(timer);
        resolve();
      };
    });

  feeds.forEach(listen);
  for (let open = feeds.length; open > 0; ) {
    if (arrivals.length === 0) await pause();
    const arrival = arrivals.shift();
    if (!arrival) {
      const watermark = watermarks.current(clock());
      if (watermark > engine.watermark) yield engine.advance(watermark);
    } else if ('error' in arrival) {
      throw arrival.error;
    } else if (arrival.input) {
      const { feed, input } = arrival;
      // The other sources are judged as of this input's arrival, since they too may have waited for a slow reader.
      yield engine.replay(feed.source.name, input, watermarks.ceiling(feed.source, input.parts[0].arrival));
      watermarks.heard(feed.source, clock());
      listen(feed);
    } else {
      watermarks.ended(arrival.feed.source);
      open--;
    }
  }
}
