import fc from 'fast-check';
import { expect, test } from 'vitest';
import { deploymentsIn, encodeDeployment } from '../../lib/aws/deployment.ts';
import { keptKey, leasePartition, resultKeys, timeKey, timesOfResult } from '../../lib/aws/tables.ts';
import { EARLIEST_TIME, LATEST_TIME } from '../../lib/core/time.ts';
import { resultRow } from './embedded.ts';

const YEAR = 366 * 86_400_000;
const near = (time) => fc.integer({ min: time - 2 * YEAR, max: time + 2 * YEAR });
const times = fc.oneof(near(0), near(EARLIEST_TIME), near(LATEST_TIME), fc.integer({ min: -8e15, max: 8e15 }));

test('the keys of a row are the documented ones', () => {
  expect(resultKeys(1, 1, resultRow({ position: '01' }))).toEqual({
    pk: 'v1#sales#["desk"]',
    sk: '1970-01-01T00:00:59.999Z#1970-01-01T00:00:00.000Z#01',
    timePk: 'v1#sales#0',
    timeSk: '1970-01-01T00:00:59.999Z#1970-01-01T00:00:00.000Z#["desk"]#01',
  });
});

test('time keys sort as their times do, before 1970 and beyond four-digit years', () => {
  const ordered = (a, b) => Buffer.compare(Buffer.from(timeKey(a)), Buffer.from(timeKey(b))) === Math.sign(a - b);
  fc.assert(fc.property(times, times, ordered), { seed: 1, numRuns: 2000 });
});

test("a row's time and window can be read back from its key", () => {
  const readBack = (start) => {
    const { time, window } = resultRow({ start });
    expect(timesOfResult(resultKeys(1, 1, resultRow({ start })).sk)).toEqual({ time, window });
  };
  fc.assert(fc.property(times, readBack), { seed: 2 });
  const event = resultRow({ time: -5, window: undefined, position: 'a#b' });
  expect(timesOfResult(resultKeys(1, 1, event).sk)).toEqual({ time: -5, window: undefined });
});

test("keys stay within DynamoDB's limits, and distinct, whatever their parts", () => {
  const keys = [399, 400, 401, 100_000].flatMap((length) =>
    ['x', '€'].flatMap((letter) =>
      ['a', 'b'].map((last) => {
        const text = letter.repeat(length - 1) + last;
        return resultKeys(1, 1, resultRow({ output: text, group: text, position: text }));
      }),
    ),
  );
  for (const [name, limit] of Object.entries({ pk: 2048, timePk: 2048, sk: 1024, timeSk: 1024 })) {
    expect(Math.max(...keys.map((key) => Buffer.byteLength(key[name])))).toBeLessThanOrEqual(limit);
    expect(new Set(keys.map((key) => key[name])).size).toBe(keys.length);
  }
});

test("an output's name cannot run into the group", () => {
  const a = resultKeys(1, 1, resultRow({ output: 'a#["x', group: '["y"]' }));
  const b = resultKeys(1, 1, resultRow({ output: 'a', group: '["x#["y"]' }));
  expect(a.pk).not.toBe(b.pk);
});

test('every partition key includes the version', () => {
  const kept = { kind: 'late', id: 'a', keptAt: 0, order: [0, '', 0] };
  const partitions = (version) => {
    const { pk, timePk } = resultKeys(version, 1, resultRow());
    return [pk, timePk, keptKey(version, kept).pk, leasePartition(version)];
  };
  expect(new Set([...partitions(1), ...partitions(2)]).size).toBe(8);
});

test('a published deployment carries any text of a flow, and none of it as template syntax', () => {
  const source = 'größe {{resolve:ssm:x}}';
  const deployment = {
    plan: { name: 'shop', nodes: [{ type: 'source', name: source }] },
    streams: { [source]: 'stream' },
    stateTable: 'a',
    resultsTable: 'b',
    keptTable: 'c',
    resultPartitions: 2,
  };
  const text = encodeDeployment(deployment);
  expect(text).not.toMatch(/resolve|[^ -~]/);
  expect(deploymentsIn(['other', text])).toEqual([deployment]);
  expect(() => deploymentsIn([text.replace('"tidemark":1', '"tidemark":2')])).toThrow(/format 2.*Upgrade/);
});
