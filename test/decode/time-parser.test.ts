import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { BadValueError } from '../../lib/core/errors.ts';
import { EARLIEST_TIME, LATEST_TIME } from '../../lib/core/time.ts';
import { Decimal } from '../../lib/core/values.ts';
import { TimeParser } from '../../lib/decode/time-parser.ts';

const iso = (value, spelling = {}) => new Date(new TimeParser(spelling).fromValue(value)).toISOString();
const seeded = { seed: 20260105, numRuns: 2000 };

describe('text', () => {
  test.each([
    '2026-01-05T10:00:00Z',
    '2026-01-05t10:00:00z',
    '2026-01-05 10:00:00',
    '2026-01-05T10:00',
    '2026-01-05T10',
    '2026-01-05T10:00:00,0009Z',
    '2026-01-05T15:30:00+05:30',
    '2026-01-05T15:30:00+0530',
    '2026-01-05 07:00:00-03',
    '2026-01-05 10:00:00 UTC',
    '2026-01-05 11:00:00 +0100 CET',
    '2026-01-05T11:00:00+01:00[Europe/Paris]',
    '20260105T100000Z',
    '20260105T1100+01',
    ' 2026/01/05  10:00 ',
    '2026.1.5 10:00:00',
    '5 Jan 2026 10:00',
    '05-JAN-2026 10:00:00',
    '05/Jan/2026:03:00:00 -0700',
    'Mon, 05 Jan 2026 10:00:00 GMT',
    'Mon, 5 Jan 2026 11:00:00 +0100',
    'January 5th, 2026 at 10:00\u202fAM',
    'Mon Jan 05 2026 11:00:00 GMT+0100 (Central European Standard Time)',
    'Mon Jan  5 10:00:00 UTC 2026',
    '1767607200000',
    '1767607200000.9',
    '1.7676072E+12',
  ])('%s', (text) => expect(iso(text)).toBe('2026-01-05T10:00:00.000Z'));

  test.each([
    ['2026-01-05', '2026-01-05T00:00:00.000Z'],
    ['2026-01-05 12:30 AM', '2026-01-05T00:30:00.000Z'],
    ['2026-01-05 12:30 pm', '2026-01-05T12:30:00.000Z'],
    ['2026-01-05T24:00:00Z', '2026-01-06T00:00:00.000Z'],
    ['2016-12-31T23:59:60Z', '2016-12-31T23:59:59.000Z'],
    ['2000-02-29T00:00:00.9999Z', '2000-02-29T00:00:00.999Z'],
    ['0001-01-01T00:00:00Z', '0001-01-01T00:00:00.000Z'],
  ])('%s is %s', (text, expected) => expect(iso(text)).toBe(expected));

  test.each([
    ['2026-02-30T00:00:00Z', 'exists'],
    ['1900-02-29', 'exists'],
    ['2026-01-05T24:00:01Z', 'exists'],
    ['2026-01-05T10:00:00+24:00', 'exists'],
    ['2026-01-05 13:00 PM', 'exists'],
    ['0001-01-01T00:00:00+01:00', 'years 0001 to 9999'],
    ['01/02/2024', /`format`.*"d\/M\/yyyy".*"M\/d\/yyyy"/],
    ['13.02.2024 10:00', '"d.M.yyyy H:mm"'],
    ['2026-01-05 10:00:00 CST', 'is not a time'],
    ['', 'is not a time'],
    ['0x10', 'is not a time'],
    [true, 'is not a time'],
  ])('%s is refused', (text, cause) => expect(() => iso(text)).toThrow(cause));

  test('the zone applies only without an offset, and settles skipped and repeated hours', () => {
    const paris = { timeZone: 'Europe/Paris' };
    expect(iso('2026-07-01T12:00:00', paris)).toBe('2026-07-01T10:00:00.000Z');
    expect(iso('1 Jul 2026 12:00', paris)).toBe('2026-07-01T10:00:00.000Z');
    expect(iso('2026-07-01T12:00:00Z', paris)).toBe('2026-07-01T12:00:00.000Z');
    expect(iso('2026-03-29T02:30:00', paris)).toBe('2026-03-29T01:30:00.000Z');
    expect(iso('2026-10-25T02:30:00', paris)).toBe('2026-10-25T00:30:00.000Z');
  });
});

describe('format', () => {
  test.each([
    ['dd/MM/yyyy HH:mm', '01/02/2024 9:05', '2024-02-01T09:05:00.000Z'],
    ['M/d/yy h:mm a', '1/2/24 9:05 PM', '2024-01-02T21:05:00.000Z'],
    ['yyyyMMddHHmmssSSS', '20240201090500123', '2024-02-01T09:05:00.123Z'],
    ['yyyyMMdd', 20240201, '2024-02-01T00:00:00.000Z'],
    ["EEE d MMMM yyyy (HH'h'mm) XXX", 'Thu 1 February 2024 (09h05) +01:00', '2024-02-01T08:05:00.000Z'],
    ['yyyy-dd-MM HH:mm:ss', '2024-01-02 00:00:00', '2024-02-01T00:00:00.000Z'],
    ['dd/MM/yyyy', '2024-02-01T00:00:00Z', '2024-02-01T00:00:00.000Z'],
  ])('%s reads %s', (format, value, expected) => expect(iso(value, { format })).toBe(expected));

  test('a mistyped date is not taken for an epoch number', () => {
    expect(() => iso(2024021, { format: 'yyyyMMdd' })).toThrow('`format` "yyyyMMdd"');
    expect(() => iso(20241301, { format: 'yyyyMMdd' })).toThrow('exists');
  });
});

describe('numbers', () => {
  test.each([
    [1700000000, 's'],
    ['1700000000.5', 's'],
    [1700000000000000, 'us'],
    [1700000000000000000n, 'ns'],
  ])('%s needs a unit', (value, unit) => expect(() => iso(value)).toThrow(`\`unit: ${unit}\``));

  test.each([
    [-0.5, undefined, -1],
    ['-0.5', undefined, -1],
    [999_999_999, undefined, 999_999_999],
    [1700000000, 'ms', 1700000000],
    [1.005, 's', 1005],
    ['-1', 'us', -1],
    ['999', 'us', 0],
    ['1999.9', 'us', 1],
    [1700000000999999999n, 'ns', 1700000000999],
    [new Decimal('1700000000.9999999999'), 's', 1700000000999],
  ])('%s in %s is %s', (value, unit, ms) => expect(new TimeParser({ unit }).fromValue(value)).toBe(ms));

  test('a time past the year 9999 names the unit', () => {
    expect(() => iso(1700000000000, { unit: 's' })).toThrow('check `unit`');
  });
});

describe('fuzzing', () => {
  test('every instant comes back from its ISO text, at any offset and in any place in a buffer', () => {
    const parser = new TimeParser({});
    const instants = fc.integer({ min: EARLIEST_TIME + 1e8, max: LATEST_TIME - 1e8 });
    fc.assert(
      fc.property(instants, fc.integer({ min: -1439, max: 1439 }), (time, minutes) => {
        const offset = (minutes < 0 ? '-' : '+') + new Date(Math.abs(minutes) * 60_000).toISOString().slice(11, 16);
        const text = new Date(time + minutes * 60_000).toISOString().replace('Z', offset);
        expect(parser.fromBytes(Buffer.from(`12${text}34`), 2, 2 + text.length)).toBe(time);
        expect(parser.fromValue(text.toLowerCase())).toBe(time);
      }),
      seeded,
    );
  });

  test('every unit rounds down exactly', () => {
    const [s, us, ns] = ['s', 'us', 'ns'].map((unit) => new TimeParser({ unit }));
    fc.assert(
      fc.property(fc.integer({ min: -4e12, max: 4e12 }), fc.nat(999_999), (ms, nanos) => {
        const total = BigInt(ms) * 1_000_000n + BigInt(nanos);
        expect(ns.fromValue(total)).toBe(ms);
        expect(s.fromValue(new Decimal(`${total}e-9`).toFixed())).toBe(ms);
        expect(s.fromNumber(Number(`${ms}e-3`))).toBe(ms);
        expect(us.fromNumber(ms * 1000 + (nanos % 1000))).toBe(ms);
      }),
      seeded,
    );
  });

  test('damaged text is refused or read the same by the byte and the text paths', () => {
    const parser = new TimeParser({ timeZone: 'America/New_York' });
    const outcome = (text) => {
      try {
        return parser.fromValue(text);
      } catch (error) {
        if (error instanceof BadValueError) return 'refused';
        throw error;
      }
    };
    const whole = ['2026-01-05T10:00:00.123+05:30', '2024-02-29 23:59:59', '1767607200000.25', '5 Jan 2026 10:00 PM'];
    const edits = fc.array(fc.tuple(fc.nat(30), fc.nat(2), fc.constantFrom('', ...'0123456789-+:.,TZe é')), {
      maxLength: 3,
    });
    fc.assert(
      fc.property(fc.constantFrom(...whole), edits, (start, changes) => {
        const text = changes.reduce((old, [at, cut, put]) => old.slice(0, at) + put + old.slice(at + cut), start);
        const time = outcome(text);
        expect(time === 'refused' || Number.isInteger(time)).toBe(true);
        expect(outcome(` ${text}`)).toBe(time);
      }),
      { ...seeded, numRuns: 5000 },
    );
  });
});
