import { expect, test } from 'vitest';
import { BATCH_SIZE } from '../../lib/decode/column.ts';
import { Trial } from './trial.ts';

const FROM = Number(process.env.MODEL_FROM ?? 0);
const SEEDS = Number(process.env.MODEL_SEEDS ?? 500);

function compareWithModel(seeds: number, length?: number) {
  for (let seed = FROM; seed < FROM + seeds; seed++) {
    const { problems, story } = new Trial(seed, length).run();
    const replay = `Replay with MODEL_FROM=${seed} MODEL_SEEDS=1`;
    expect(problems, problems.length ? [replay, ...story.slice(0, 150)].join('\n') : replay).toEqual([]);
  }
}

test('the engine agrees with the model on random flows, events, batches, shards and snapshots', { timeout: 0 }, () => {
  compareWithModel(SEEDS);
});

test('it also does on inputs long enough to fill its batches and compact its tables', { timeout: 0 }, () => {
  compareWithModel(Math.ceil(SEEDS / 125), 2 * BATCH_SIZE + 200);
});
