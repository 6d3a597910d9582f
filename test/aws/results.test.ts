import { BatchWriteItemCommand, PutItemCommand, QueryCommand } from '@aws-sdk/client-dynamodb';
import { mockClient } from 'aws-sdk-client-mock';
import { describe, expect, test } from 'vitest';
import { fromAttribute, itemBytes, toAttribute } from '../../lib/aws/attributes.ts';
import { CONCURRENCY } from '../../lib/aws/batches.ts';
import { dynamoClient } from '../../lib/aws/clients.ts';
import { readResults } from '../../lib/aws/result-reader.ts';
import { DynamoResults } from '../../lib/aws/results.ts';
import { RESULTS_TABLE } from '../../lib/aws/tables.ts';
import { parseJson, toJson } from '../../lib/core/json.ts';
import { Decimal } from '../../lib/core/values.ts';
import { awsError, collect, embeddedServices, MOCKED, resultRow } from './embedded.ts';

const embedded = embeddedServices();
const nested = (depth) => (depth ? { a: nested(depth - 1) } : 1);
const manyRows = (length, fields = {}) => Array.from({ length }, (_, i) => resultRow({ group: `[${i}]`, ...fields }));

async function stored(options = {}) {
  const table = await embedded.table(RESULTS_TABLE);
  const writer = (more = {}) => new DynamoResults(embedded.dynamodb, { table, version: 1, ...options, ...more });
  const read = (query = {}, resultPartitions = options.partitions ?? 1) =>
    collect(
      readResults(
        embedded.dynamodb,
        { resultsTable: table, resultPartitions },
        { version: 1, output: 'sales', ...query },
      ),
    );
  return { table, writer, write: (rows) => writer().write(rows), read };
}

describe('on dynalite', () => {
  test('an item has its output, row, cause and step, and is partial only when so', async () => {
    const { table, write } = await stored();
    await write([resultRow({ step: 7 }), resultRow({ start: 60_000, partial: true })]);
    const [plain, partial] = await embedded.scan(table);
    const { pk, sk, timePk, timeSk, ...rest } = plain;
    expect(rest).toEqual({
      output: { S: 'sales' },
      row: { M: { total: { N: '1' } } },
      firedBy: { S: 'watermark' },
      step: { N: '7' },
    });
    expect(partial.partial).toEqual({ BOOL: true });
  });

  test('values come back exactly', async () => {
    const { write, read } = await stored();
    const row = {
      long: 2n ** 100n + 1n,
      negative: -(2n ** 53n) - 1n,
      decimal: new Decimal('12345678901234567890.123456789'),
      doubles: [0, 0.1, 0.1 + 0.2, -1.5e-100, 2 ** 53 - 1],
      text: ['', '007', '😀', '\0'],
      other: [null, true, false, {}, []],
      deep: nested(30),
    };
    expect(await write([resultRow({ row })])).toEqual([]);
    expect((await read())[0].row).toEqual(row);
  });

  test.each([
    ['more than 400 KB in bytes but not in characters', { text: '€'.repeat(140_000) }, /400 KB/],
    ['too many levels', nested(32), /32 levels/],
    ['too many digits', { n: 10n ** 38n + 1n }, /38 digits/],
    ['too large a number', { n: 1e126 }, /range/],
    ['too small a number', { n: 1e-131 }, /range/],
    ['half a surrogate pair', { text: '\ud83d' }, /surrogate/],
    ['half a surrogate pair in a name', { '\ud83d': 1 }, /surrogate/],
    ['an empty name', { inner: { '': 1 } }, /empty/],
  ])('a row with %s is refused, and the rest are stored', async (_, row, reason) => {
    const { write, read } = await stored();
    const bad = resultRow({ group: '[1]', row });
    expect(await write([bad, resultRow()])).toEqual([{ row: bad, reason: expect.stringMatching(reason) }]);
    expect((await read()).map((result) => result.row)).toEqual([{ total: 1 }]);
  });

  test('a delayed write does not replace a later step, and a redone step does', async () => {
    const { write, read } = await stored();
    const at = (step, total) => write([resultRow({ replaceable: true, step, row: { total } })]);
    await at(10, 1);
    await at(9, 2);
    expect(await read()).toMatchObject([{ row: { total: 1 }, step: 10 }]);
    await at(10, 3);
    expect(await read()).toMatchObject([{ row: { total: 3 } }]);
  });

  test('a withdrawn row leaves an expiring item outside the index, which a delayed write cannot revive', async () => {
    const { table, write, read } = await stored();
    const first = resultRow({ replaceable: true });
    for (const row of [first, { ...first, step: 2, row: undefined }, first]) await write([row]);
    const [item] = await embedded.scan(table);
    expect(Object.keys(item).sort()).toEqual(['expiresAt', 'firedBy', 'output', 'pk', 'sk', 'step']);
    expect(Number(item.expiresAt.N) - Date.now() / 1000).toBeGreaterThan(14 * 86_400);
    expect([await read(), await read({ group: first.group })]).toEqual([[], []]);
  });

  test('rows expire only if a retention is chosen, counted from their writing', async () => {
    const { table, write } = await stored({ retentionMs: 86_400_000 });
    const before = Date.now() / 1000;
    await write([resultRow()]);
    const [{ expiresAt }] = await embedded.scan(table);
    expect(Number(expiresAt.N) - 86_400).toBeGreaterThanOrEqual(before);
    expect(Number(expiresAt.N) - 86_401).toBeLessThanOrEqual(Date.now() / 1000);
  });

  test('a time range and a group are read in order, apart from other outputs and versions', async () => {
    const { write, writer, read } = await stored();
    const long = JSON.stringify(['x'.repeat(5000)]);
    const rows = [-120_000, -60_000, 0, 60_000].flatMap((start) =>
      ['["a"]', long].map((group) => resultRow({ start, group, row: { start, long: group === long } })),
    );
    await write([...rows, resultRow({ output: 'other' })]);
    await writer({ version: 2 }).write([resultRow()]);
    const rowsOf = async (query) => (await read(query)).map(({ row }) => row);
    expect(await rowsOf({ from: -1, to: 119_999 })).toEqual(rows.slice(2, 6).map(({ row }) => row));
    expect((await rowsOf({ group: long, descending: true })).map((row) => row.start)).toEqual([
      60_000, 0, -60_000, -120_000,
    ]);
    expect(await rowsOf({ from: 5, to: 4 })).toEqual([]);
    expect(await rowsOf({ version: 2 })).toEqual([{ total: 1 }]);
  });

  test.each([false, true])('raised partitions are read as one, page by page (descending: %s)', async (descending) => {
    const { table, writer, read } = await stored();
    const rows = Array.from({ length: 24 }, (_, i) => resultRow({ start: i * 60_000, row: { i } }));
    await writer().write(rows.slice(0, 8));
    await writer({ partitions: 3 }).write(rows.slice(4));
    expect(new Set((await embedded.scan(table)).map((item) => item.timePk.S)).size).toBe(3);
    const all = await read({ descending, pageSize: 5 }, 3);
    expect(all.map(({ row }) => row)).toEqual((descending ? rows.toReversed() : rows).map(({ row }) => row));
    expect(await read({ descending, after: all[9].cursor }, 3)).toEqual(all.slice(10));
  });
});

describe('on what dynalite lacks', () => {
  function mocked(options = {}) {
    const client = dynamoClient(MOCKED);
    return {
      client,
      mock: mockClient(client),
      results: new DynamoResults(client, { table: 't', version: 1, ...options }),
    };
  }

  test('a field named __proto__ survives the trip through the SDK', async () => {
    const row = parseJson('{"__proto__":{"__proto__":1},"constructor":2}');
    let item: unknown;
    const client = dynamoClient(MOCKED);
    client.config.requestHandler.handle = async ({ body }) => {
      item ??= JSON.parse(new TextDecoder().decode(body)).Item;
      return { response: { statusCode: 200, headers: {}, body: Buffer.from(JSON.stringify({ Items: [item] })) } };
    };
    await new DynamoResults(client, { table: 'table', version: 1 }).write([resultRow({ row, replaceable: true })]);
    const resources = { resultsTable: 'table', resultPartitions: 1 };
    const [result] = await collect(readResults(client, resources, { version: 1, output: 'sales' }));
    expect(toJson(result.row)).toBe(toJson(row));
  });

  test('numbers are read in any spelling', () => {
    expect(['1E+2', '1e21', '-0.50'].map((N) => fromAttribute({ N }))).toEqual([100, 10n ** 21n, -0.5]);
  });

  test("an item's size counts names, bytes and the overhead of maps and lists", () => {
    expect(itemBytes({ ab: toAttribute({ é: ['€', null] }) })).toBe(2 + 3 + (1 + 2 + 3 + (1 + 3) + (1 + 1)));
  });

  test('unprocessed items are sent again until each is stored once', async () => {
    const { mock, results } = mocked();
    const taken = [];
    mock.on(BatchWriteItemCommand).callsFake(({ RequestItems: { t } }) => {
      expect(t.length).toBeLessThanOrEqual(25);
      taken.push(...t.slice(0, 10).map((request) => request.PutRequest.Item.pk.S));
      return { UnprocessedItems: t.length > 10 ? { t: t.slice(10) } : {} };
    });
    await results.write(manyRows(60));
    expect([taken.length, new Set(taken).size]).toEqual([60, 60]);
  });

  test('a table that takes nothing fails the write, and nobody is notified', async () => {
    const notified = [];
    const { mock, results } = mocked({ notify: async (rows) => notified.push(rows) });
    mock.on(BatchWriteItemCommand).callsFake(({ RequestItems }) => ({ UnprocessedItems: RequestItems }));
    await expect(results.write(manyRows(2))).rejects.toThrow('2 of 2 items were not accepted: table t is throttled');
    expect(notified).toEqual([]);
  });

  test('large rows make smaller batches', async () => {
    const { mock, results } = mocked();
    mock.resolves({});
    await results.write(manyRows(25, { row: { text: '\0'.repeat(390_000) } }));
    for (const { args } of mock.calls()) expect(JSON.stringify(args[0].input).length).toBeLessThan(16_000_000);
  });

  test('an item that DynamoDB refuses for a reason of its own fails nothing else', async () => {
    const notified = [];
    const { mock, results } = mocked({ notify: async (rows) => notified.push(...rows.map(({ row }) => row.group)) });
    const invalid = awsError('ValidationException', 'no');
    mock.on(BatchWriteItemCommand).rejects(invalid);
    mock.on(PutItemCommand).callsFake(async ({ Item }) => (Item.pk.S.endsWith('[1]') ? Promise.reject(invalid) : {}));
    expect(await results.write(manyRows(3))).toMatchObject([
      { row: { group: '[1]' }, reason: expect.stringMatching(/: no$/) },
    ]);
    expect(notified).toEqual(['[0]', '[2]']);
  });

  test.each([true, false])(
    'a write that is throttled for a while goes through (replaceable: %s)',
    async (replaceable) => {
      const { mock, results } = mocked();
      mock.rejectsOnce(awsError('ThrottlingException')).rejectsOnce(awsError('ThrottlingException')).resolves({});
      expect(await results.write(manyRows(1, { replaceable }))).toEqual([]);
      expect(mock.calls()).toHaveLength(3);
    },
  );

  test('a row that stays throttled is an error, not a refusal', async () => {
    const { mock, results } = mocked();
    mock.rejects(awsError('ThrottlingException'));
    await expect(results.write(manyRows(1, { replaceable: true }))).rejects.toThrow('ThrottlingException');
  });

  test('a row that lost to a later step is not announced', async () => {
    const notified = [];
    const { mock, results } = mocked({ notify: async (rows) => notified.push(...rows) });
    mock.rejects(awsError('ConditionalCheckFailedException'));
    expect(await results.write(manyRows(1, { replaceable: true }))).toEqual([]);
    expect(notified).toEqual([]);
  });

  test('writes run side by side, up to a bound', async () => {
    const { mock, results } = mocked();
    let [running, most] = [0, 0];
    mock.callsFake(async () => {
      most = Math.max(most, ++running);
      await new Promise(setImmediate);
      running--;
      return {};
    });
    await results.write(manyRows(200, { replaceable: true }));
    expect(most).toBe(CONCURRENCY);
  });

  test('a query goes on past an empty page', async () => {
    const { client, mock } = mocked();
    const item = { pk: { S: 'p' }, sk: { S: '1970-01-01T00:00:00.000Z##' }, row: { M: {} }, firedBy: {}, step: {} };
    mock
      .on(QueryCommand)
      .resolvesOnce({ Items: [], LastEvaluatedKey: { pk: { S: 'p' } } })
      .resolvesOnce({ Items: [item] });
    const query = { version: 1, output: 'sales', group: '[]' };
    expect(await collect(readResults(client, { resultsTable: 't' }, query))).toHaveLength(1);
  });
});
