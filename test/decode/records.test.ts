import { createHash } from 'node:crypto';
import { gzipSync } from 'node:zlib';
import { RecordAggregator } from 'aws-kinesis-agg/lib/kpl-agg.js';
import { expect, test } from 'vitest';
import { parseJson } from '../../lib/core/json.ts';
import { LIMITS } from '../../lib/core/limits.ts';
import { PADDING } from '../../lib/decode/input.ts';
import { RecordUnpacker } from '../../lib/decode/records.ts';

function unpack(records, source = {}) {
  const unpacker = new RecordUnpacker({ format: 'json', fields: [], ...source });
  for (const record of records) unpacker.add(Buffer.from(record).toString('base64'), 5);
  const { bytes, parts } = unpacker.take('lane', 1);
  expect(bytes.length).toBeGreaterThanOrEqual((parts.at(-1)?.end ?? 0) + PADDING);
  return parts.map(({ end, fault }, i) => {
    expect(bytes[end - 1]).toBe(10);
    return { fault, bytes: bytes.subarray(parts[i - 1]?.end ?? 0, end - 1) };
  });
}
const linesOf = (...args) => unpack(...args).flatMap(({ bytes }) => bytes.toString().split('\n').filter(Boolean));
const eventsOf = (...args) => linesOf(...args).map(parseJson);

function aggregate(records) {
  const aggregator = new RecordAggregator();
  for (const [i, data] of records.entries())
    aggregator.addUserRecord({ partitionKey: `k${i}`, data: Buffer.from(data) });
  return aggregator.build().data;
}

test('parts carry arrival, lane and the first line, and the buffer starts afresh after take', () => {
  const unpacker = new RecordUnpacker({ format: 'json', fields: [] });
  for (const round of [1, 2]) {
    unpacker.add(btoa('{"a":1}'), round);
    unpacker.add('', round);
    unpacker.add(btoa('{}\n{}\n'), 9);
    expect(unpacker.size).toBe(14);
    expect(unpacker.take('s', 7).parts).toEqual([
      { end: 8, arrival: round, lane: 's', line: 7 },
      { end: 14, arrival: 9, lane: 's' },
    ]);
  }
});

const EVENTS = [{ id: 9007199254740993n, text: '],\n"{ é' }, { list: [{ a: 1 }, { a: 2 }] }];
const [FIRST, SECOND] = ['{"id":9007199254740993,"text":"],\\n\\"{ é"}', '{"list":[{"a":1},{"a":2}]}'];
const PRETTY = '{\r\n  "id": 9007199254740993,\r\n  "text": "],\\n\\"{ é"\r\n}\r\n{"list":[\n{"a":1},\n{"a":2}\n]}';

test.each([
  ['lines', `${FIRST}\n${SECOND}`],
  ['CRLF lines', `${FIRST}\r\n${SECOND}\r\n`],
  ['an array', ` [${FIRST},${SECOND}]`],
  ['pretty-printed objects', PRETTY],
  ['a byte-order mark', `\ufeff[${FIRST},\n${SECOND}\n]\n`],
  ['UTF-16', Buffer.from(`\ufeff${FIRST}\n${SECOND}`, 'utf16le')],
  ['gzip', gzipSync(`${FIRST}\n${SECOND}`)],
  ['an aggregate', aggregate([FIRST, SECOND])],
  ['gzip in an aggregate in gzip', gzipSync(aggregate([gzipSync(FIRST), `[${SECOND}]`]))],
])('a record may hold %s', (_, record) => expect(eventsOf([record])).toEqual(EVENTS));

test('a broken line does not take its neighbours with it', () => {
  expect(linesOf(['{"a":\n{"a":2}\n{\n{"a":3}'])).toEqual(['{"a":', '{"a":2}', '{', '{"a":3}']);
});

test('an aggregate with a wrong checksum or a damaged body is a plain record', () => {
  const flipped = aggregate([FIRST]);
  flipped[10] ^= 1;
  const body = Buffer.from([0x1a, 0xff, 0xff, 0xff, 0xff, 0x0f, 0x1a]);
  const damaged = Buffer.concat([flipped.subarray(0, 4), body, createHash('md5').update(body).digest()]);
  expect(unpack([flipped, damaged]).map(({ bytes }) => bytes)).toEqual([flipped, damaged]);
});

test.each([
  ['a gzip bomb', gzipSync(Buffer.alloc(LIMITS.unpackedRecordBytes + 1, 32)), 'limit'],
  ['many small bombs', aggregate(Array(5).fill(gzipSync(Buffer.alloc(LIMITS.unpackedRecordBytes / 4, 32)))), 'limit'],
  ['cut gzip', gzipSync(FIRST).subarray(0, 20), 'gzip is damaged'],
  ['endless wrapping', [1, 2, 3, 4, 5].reduce((inner) => gzipSync(inner), FIRST), 'times over'],
  ['a cut array', Buffer.from(`[${FIRST},`), 'closing bracket'],
])('%s is kept whole, between its neighbours', (_, record, cause) => {
  const [before, bad, after] = unpack([FIRST, record, SECOND]);
  expect(bad).toEqual({ bytes: record, fault: expect.stringContaining(cause) });
  expect([`${before.bytes}`, `${after.bytes}`]).toEqual([FIRST, SECOND]);
});

test('the encoding applies unless a byte-order mark says otherwise, and invalid bytes are a fault', () => {
  const source = { format: 'csv', encoding: 'windows-1252' };
  expect(linesOf([Buffer.from([0x31, 0x2c, 0x80, 0xe9]), '\ufeff2,€é'], source)).toEqual(['1,€é', '2,€é']);
  expect(unpack([Buffer.from([0x81, 0x20])], { encoding: 'shift_jis' })[0].fault).toContain('`encoding`');
});

test('CloudWatch Logs messages become their log events, and the envelope wins clashes', () => {
  const envelope = { logGroup: 'g', logStream: 's', owner: '1' };
  const messages = ['plain', '{"id":"mine",\n"big":9007199254740993}\n', '{ }', '{"a":1} and more'];
  const logEvents = messages.map((message, i) => ({ id: `${i}`, timestamp: i, message }));
  const records = [
    gzipSync(JSON.stringify({ messageType: 'CONTROL_MESSAGE', logEvents })),
    gzipSync(JSON.stringify({ messageType: 'DATA_MESSAGE', ...envelope, logEvents })),
  ];
  expect(eventsOf(records, { format: 'cloudwatchLogs' })).toEqual(
    logEvents.map((event, i) => ({ ...event, ...envelope, ...(i === 1 && { big: 9007199254740993n }) })),
  );
  const twice = ` \n${`${JSON.stringify({ logEvents })}\n`.repeat(2)}`;
  expect(eventsOf([twice], { format: 'cloudwatchLogs' })).toHaveLength(2 * logEvents.length);
  expect(unpack([FIRST], { format: 'cloudwatchLogs' })[0].fault).toContain('`format`');
});
