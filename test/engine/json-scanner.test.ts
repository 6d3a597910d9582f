import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseJson } from '../../lib/core/json.ts';
import { LIMITS } from '../../lib/core/limits.ts';
import { getField, isRow } from '../../lib/core/values.ts';
import { Decoder } from '../../lib/decode/decoder.ts';
import { inputOfText, PADDING } from '../../lib/decode/input.ts';
import { JsonScanner } from '../../lib/decode/json-scanner.ts';
import { MISSING } from '../../lib/decode/kinds.ts';

const PATHS = ['a', 'b', '', 'a.b', 'a.b.c', 'b.a', '__proto__', 'é', 'a-rather-long-field-name-1'];
const part = { arrival: 0, lane: 'test', line: 1 };

/** For each event: its fault, or the values of the paths. */
function scan(input, paths = PATHS) {
  const scanner = new JsonScanner();
  const columns = paths.map((path) => scanner.column(path));
  const decoder = new Decoder(scanner);
  const events = [];
  for (const _ of decoder.batches(typeof input === 'string' ? inputOfText(input, part) : input)) {
    for (let i = 0; i < decoder.lines.count; i++) {
      const values = () => columns.map((column) => (column.kinds[i] === MISSING ? undefined : column.get(i)));
      events.push(decoder.lines.faults.get(i) ?? values());
    }
  }
  return events;
}

function expectAgreement(lines) {
  const expected = lines
    .filter((line) => !/^[ \t\r]*$/.test(line))
    .map((line) => {
      try {
        const row = parseJson(line);
        const numbers = line.replace(/"(?:[^"\\]|\\.)*"/g, '').match(/-?\d[\d.eE+-]*/g) ?? [];
        return isRow(row) && numbers.every((token) => Number.isFinite(Number(token)))
          ? PATHS.map((path) => getField(row, path))
          : 'fault';
      } catch {
        return 'fault';
      }
    });
  expect(scan(lines.join('\n')).map((event) => (typeof event === 'string' ? 'fault' : event))).toEqual(expected);
}

const space = fc.constantFrom('', '', '', ' ', '\t', '  ', '\r');
const name = fc
  .constantFrom(...PATHS, 'c', 'b.c', 'a-rather-long-field-name-2', 'a-rather-LONG-field-name-1', '\\u0061')
  .map((text) => `"${text}"`);
const number = fc.oneof(
  fc.integer().map(String),
  fc.double({ noNaN: true, noDefaultInfinity: true }).map(String),
  fc.stringMatching(/^-?(0|[1-9][0-9]{0,20})(\.[0-9]{1,24})?([eE][+-]?[0-9]{1,2})?$/),
);
const text = fc.oneof(fc.string(), fc.string({ unit: 'binary' }), fc.constant('\ud800')).map((s) => JSON.stringify(s));
const { object } = fc.letrec((tie) => ({
  value: fc
    .tuple(
      space,
      fc.oneof({ maxDepth: 3 }, number, text, fc.constantFrom('true', 'false', 'null'), tie('object'), tie('array')),
      space,
    )
    .map((pieces) => pieces.join('')),
  array: fc.tuple(space, fc.array(tie('value'), { maxLength: 3 })).map(([gap, items]) => `[${gap}${items.join()}]`),
  object: fc
    .tuple(space, fc.array(fc.tuple(space, name, space, fc.constant(':'), tie('value')), { maxLength: 5 }))
    .map(([gap, members]) => `{${gap}${members.map((member) => member.join('')).join()}}`),
}));

test('reads what JSON.parse reads, whatever the order, spacing and repetition of keys', () => {
  fc.assert(fc.property(fc.array(object, { maxLength: 12 }), expectAgreement), { seed: 1, numRuns: 400 });
});

test('refuses what JSON.parse refuses, and the lines around it are unharmed', () => {
  const noise = fc.constantFrom(...'{}[]",:\\-+.eE0 1tfn\u0001u', '', '');
  const damaged = fc.tuple(object, fc.nat(), fc.nat(2), noise).map(([line, place, cut, insert]) => {
    const at = place % line.length;
    return [line, (line.slice(0, at) + insert + line.slice(at + cut)).toWellFormed(), line.slice(0, at).toWellFormed()];
  });
  const property = fc.property(fc.array(damaged, { maxLength: 8 }), (lines) => expectAgreement(lines.flat()));
  fc.assert(property, { seed: 2, numRuns: 400 });
});

test('ends on any bytes, and accepts none that are not UTF-8', () => {
  const property = fc.property(fc.uint8Array({ maxLength: 40 }), (noise) => {
    const line = Buffer.concat([
      Buffer.from('{"a":"'),
      noise.filter((byte) => byte !== 10),
      Buffer.from('\xff"}\n', 'latin1'),
    ]);
    const input = { bytes: Buffer.concat([line], line.length + PADDING), parts: [{ ...part, end: line.length }] };
    expect(scan(input)).toEqual([expect.stringContaining('UTF-8')]);
  });
  fc.assert(property, { seed: 3, numRuns: 300 });
});

test('numbers round as JSON.parse rounds them, also halfway between two doubles', () => {
  const long = fc
    .tuple(fc.bigInt(10n ** 14n, 10n ** 19n), fc.nat(17))
    .map(([digits, at]) => `${digits}`.replace(new RegExp(`^.{${1 + (at % 14)}}`), '$&.'));
  const halfway = fc
    .tuple(fc.integer({ min: 2 ** 30, max: 2 ** 31 - 1 }), fc.nat(7))
    .map(([high, eighth]) => `${2 ** 49 + high}.${`${eighth * 1250 + 625}`.padStart(4, '0')}`);
  const tokens = fc.sample(fc.oneof(number, long, halfway), { seed: 4, numRuns: 30_000 });
  expect(scan(tokens.map((token) => `{"a":${token}}`).join('\n'), ['a'])).toEqual(
    tokens.map((token) => [parseJson(token)]),
  );
});

test('a wanted key is still found after more spellings than are learned', () => {
  const lines = Array.from({ length: 5000 }, (_, i) => `{"key${i}":0,${' '.repeat(i % 7)}"a":${i}}`);
  expect(scan(lines.join('\n'), ['a'])).toEqual(lines.map((_, i) => [i]));
});

test('nesting is read up to the limit and refused past it', () => {
  const nested = (depth) => `{"x":${'['.repeat(depth - 1)}${']'.repeat(depth - 1)},"a":1}`;
  const lines = [nested(LIMITS.nesting), nested(LIMITS.nesting + 1), nested(1_000_000)];
  const refusal = `nested more than ${LIMITS.nesting} levels deep`;
  expect(scan(lines.join('\n'), ['a'])).toEqual([[1], refusal, refusal]);
});

test('an event over the size limit is refused alone', () => {
  const huge = `{"a":"${'x'.repeat(LIMITS.eventBytes)}"}`;
  expect(scan(`{"a":1}\n${huge}\n{"a":2}`, ['a'])).toEqual([[1], expect.stringContaining('16 MiB'), [2]]);
});

test('a number too large for a double rejects its event, even in a field that nothing reads', () => {
  const refusal = expect.stringContaining('beyond the limit');
  expect(scan(`{"x":1e999}\n{"a":${'9'.repeat(400)}}\n{"a":1e308}`, ['a'])).toEqual([refusal, refusal, [1e308]]);
});

test('a first key is not taken for the key that follows it', () => {
  expectAgreement(['{"a":1{"a":2}', '{"a":1}', '{,"a":1}', '{"b":1,"a":1}', '{,"a":1}', '{"b":1{"b":1}']);
});
