import { expect, test } from 'vitest';
import { parseJson, toJson } from '../../lib/core/json.ts';
import { add, divide, multiply, parseNumber } from '../../lib/core/numbers.ts';
import { compareValues } from '../../lib/core/order.ts';
import { decode, encode, loadValue, storeValue } from '../../lib/core/stored.ts';
import { Decimal, getField, toValue } from '../../lib/core/values.ts';
import { Zone } from '../../lib/core/zone.ts';

test('integers past 2^53 survive parsing and printing, and digits in text stay text', () => {
  const text = '{"id":9007199254740993,"list":[-9007199254740993,1.5],"note":"9007199254740993 \\" 9007199254740993"}';
  expect(parseJson(text)).toMatchObject({ id: 9007199254740993n, list: [-9007199254740993n, 1.5] });
  expect(toJson(parseJson(text))).toBe(text);
});

test('arithmetic on integers and decimals is exact', () => {
  expect(add(Number.MAX_SAFE_INTEGER, 2)).toBe(9007199254740993n);
  expect(add(9007199254740993n, -2)).toBe(Number.MAX_SAFE_INTEGER);
  expect(multiply(94906267, 94906267)).toBe(9007199515875289n);
  expect(divide(18014398509481986n, 2)).toBe(9007199254740993n);
  expect(toJson(add(new Decimal('0.1'), 0.2))).toBe('0.3');
});

test.each(['', ' ', '0x10', '1,5', 'Infinity', '1e999', '1 2'])('"%s" spells no number', (text) => {
  expect(parseNumber(text)).toBeUndefined();
});

test('numbers come before text, text goes by code point, and null is last', () => {
  const ordered = [-1, new Decimal('0.5'), 2, 2n ** 60n, '10', '9', 'Z', 'a', '\uffff', '😀', false, true, null];
  expect(ordered.toReversed().sort(compareValues)).toEqual(ordered);
});

test('a literal name with a dot wins over the path, and nothing inherited is a field', () => {
  expect(getField({ a: { b: 1 }, 'a.b': 2 }, 'a.b')).toBe(2);
  expect(getField({ a: { 'b.c': 3 } }, 'a.b.c')).toBe(3);
  expect(getField({ a: 'text' }, 'a.length')).toBeUndefined();
  expect(getField({}, 'constructor')).toBeUndefined();
});

test('every value is stored and read back the same', () => {
  const row = parseJson(
    '{"__proto__":{"x":[1,[],{}]},"half":"\\ud800","big":123456789012345678901234567890,"no":null}',
  );
  const value = [row, new Decimal('1.10'), 2 ** 40, -(2 ** 40), 0.1];
  expect(toJson(loadValue(decode(encode(storeValue(value)))))).toBe(toJson(value));
});

test('data that would not survive storage is refused', () => {
  const circular = { self: {} };
  circular.self = circular;
  for (const data of [new Date(0), new Map(), Number.NaN, circular, () => 1]) {
    expect(() => toValue({ data })).toThrow(/plain data|finite|circular/);
  }
});

test('a zone resolves skipped and repeated wall-clock times', () => {
  const zone = new Zone('America/New_York');
  const iso = (time) => new Date(time).toISOString();
  expect(iso(zone.instantOf(Date.parse('2026-03-08T02:30Z')))).toBe('2026-03-08T07:30:00.000Z');
  expect(iso(zone.firstReaching(Date.parse('2026-03-08T02:30Z')))).toBe('2026-03-08T07:00:00.000Z');
  expect(iso(zone.instantOf(Date.parse('2026-11-01T01:30Z')))).toBe('2026-11-01T05:30:00.000Z');
});

test('a large integer is found beside millions of escapes', () => {
  expect(parseJson(`{"text":"${'\\n'.repeat(5_000_000)}","id":9007199254740993}`).id).toBe(9007199254740993n);
});
