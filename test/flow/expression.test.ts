import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { BadValueError } from '../../lib/core/errors.ts';
import { toJson } from '../../lib/core/json.ts';
import { Decimal, getField, type Row, toValue } from '../../lib/core/values.ts';
import { checkExpression } from '../../lib/flow/check/expression.ts';
import { BUILTINS, compileExpression } from '../../lib/flow/expression/evaluate.ts';
import { parseExpression } from '../../lib/flow/expression/parse.ts';
import { printExpression } from '../../lib/flow/expression/tree.ts';
import { formatProblems, Report } from '../../lib/flow/problems.ts';

const DECLARED = new Map(Object.entries({ code: 'string', amount: 'decimal', at: 'time', paid: 'boolean' } as const));

function check(source: string) {
  const report = new Report();
  const { tree } = checkExpression(source, (field) => DECLARED.get(field) ?? 'unknown', report);
  return { tree: JSON.parse(JSON.stringify(tree)), problems: formatProblems(report.problems) };
}

function evaluate(source: string, row: Row = {}) {
  const { tree, problems } = check(source);
  expect(problems).toBe('');
  return compileExpression(tree, (field) => () => getField(row, field) ?? null)(0);
}

const money = (digits: string) => new Decimal(digits);

describe('values', () => {
  test.each<[string, Row, unknown]>([
    ['1 + 2 * 3 - 4 / 8', {}, 6.5],
    ['-a % 3', { a: 7 }, -1],
    ['a * b', { a: '3', b: 2 }, 6],
    ['a * -1', { a: 0 }, 0],
    ['a + 1', {}, null],
    ['a / 0', { a: 1 }, null],
    ['a % b', { a: 1, b: '0' }, null],
    ['amount / 0', { amount: money('1') }, null],
    ['a + 2', { a: 9007199254740991 }, 9007199254740993n],
    ['9007199254740993 - 2', {}, 9007199254740991],
    ['-9007199254740993', {}, -9007199254740993n],
    ['amount * 3', { amount: money('0.1') }, money('0.3')],
    ['decimal("0.1") + 0.2', {}, money('0.3')],
    ['2 ** 64', {}, 18446744073709551616n],
    ['pow(4, 0.5) + pow(2, -1)', {}, 2.5],
    ['pow(amount, 2)', { amount: money('1.1') }, money('1.21')],
    ['[round(1.005, 2), round(-2.5), round(1250, -2), round(-0.2)]', {}, [1.01, -3, 1300, 0]],
    ['[floor(a), ceil(a), trunc(a), abs(a), sign(a)]', { a: -1.5 }, [-2, -1, -1, 1.5, -1]],
    ['[floor(a), ceil(a), trunc(a)]', { a: money('-1.5') }, [money('-2'), money('-1'), money('-1')]],
    ['[sqrt(9), exp(0), ln(1), log10(1000)]', {}, [3, 1, 0, 3]],
    ['[min(a, 10, b), max(a, 10, b), max(b, b)]', { a: '9' }, [9, 10, null]],
    ['[number(code), number(true), number(amount)]', { code: '007', amount: money('1.5') }, [7, 1, 1.5]],
    ['end - start > duration("1.5m")', { start: 0, end: 90_001 }, true],

    ['a == 7', { a: '007' }, true],
    ['a == "7"', { a: '007' }, false],
    ['a == 7', { a: 'seven' }, false],
    ['a == 1', { a: true }, false],
    ['code == a', { code: '7', a: 7 }, false],
    ['id == 9007199254740993', { id: 9007199254740992n }, false],
    ['id === 9007199254740993', { id: '9007199254740993' }, true],
    ['amount == 1.5', { amount: money('1.50') }, true],
    ['a == b', { a: { x: 1, y: [2] }, b: { y: [2], x: 1 } }, true],
    ['a < b', { a: '9', b: '10' }, true],
    ['code < b', { code: '9', b: '10' }, false],
    ['a >= "2026"', { a: '2025-12-31' }, false],
    ['a < b', { a: '\uff5e', b: '😀' }, true],
    ['[a <= 1, a >= 1, a < 1, a > 1, a != 1]', { a: 1 }, [true, true, false, false, false]],

    ['[a == null, a != null, null == b, b != null]', { b: 0 }, [true, false, false, true]],
    ['[a == b, a != "x", a < 1, !a]', {}, [null, null, null, null]],
    ['[a && false, a && true, a || true, a || false]', {}, [false, null, true, null]],
    ['[true && a, false || a, true && true, false || false]', {}, [null, null, true, false]],
    ['kind == "n" && a > 1', { kind: 's', a: 'text' }, false],
    ['a ? 1 : 2', {}, 2],
    ['a > 9 ? "high" : a > 4 ? "mid" : "low"', { a: 5 }, 'mid'],
    ['a ?? 0 > 5', { a: 3 }, false],
    ['coalesce(a, b, 3)', { b: false }, false],
    ['[nullIf(a, ""), nullIf(a, "x")]', { a: '' }, [null, '']],
    ['[boolean("TRUE"), boolean(0)]', {}, [true, false]],
    ['[a in ["x", "y"], a in ["z"], a in []]', { a: 'y' }, [true, false, false]],
    ['[a in [1, -2], b in [1], c in [1], c in [1, null]]', { a: '-2', b: 2 }, [true, false, null, true]],
    ['[1 in tags, 3 in tags, 1 in [a, 5]]', { tags: [1, 2], a: 1 }, [true, false, true]],
    ['index in inner', { index: 1, inner: [1] }, true],

    ['user.id', { user: { id: 1 }, 'user.id': 2 }, 2],
    ['`not` + `€` + a.not', { not: 1, '€': 2, a: { not: 3 } }, 6],
    ['user?.id', { user: { id: 1 } }, 1],
    ['`unit price` * `a-b`.c + größe + this', { 'unit price': 2, 'a-b': { c: 3 }, größe: 1, this: 1 }, 8],
    ['[items[0].n, items[-1].n, items[2], length(items)]', { items: [{ n: 1 }, { n: 2 }] }, [1, 2, null, 2]],
    ['headers["user-agent"]', { headers: { 'user-agent': 'x' } }, 'x'],

    ['concat(a, "-", 1, true)', { a: 'x' }, 'x-1true'],
    ['concat(a, "-")', {}, null],
    ['[lower("ÄB"), upper("é"), trim(" a ")]', {}, ['äb', 'É', 'a']],
    ['[length(a), substring(a, 1, 2), substring(a, -1), indexOf(a, "b")]', { a: 'a😀b' }, [3, '😀', 'b', 2]],
    [
      '[contains(a, "b"), startsWith(a, "b"), endsWith(a, "c"), indexOf(a, "z")]',
      { a: 'abc' },
      [true, false, true, -1],
    ],
    ['replace(a, ".", "$&")', { a: 'a.b.c' }, 'a$&b$&c'],
    ['[splitPart(a, "/", 1), splitPart(a, "/", -1), splitPart(a, "/", 3)]', { a: 'a/b/c' }, ['b', 'c', null]],
    ['[padStart(7, 3, "0"), padEnd("a", 3), padStart("a", 2, "😀")]', {}, ['007', 'a  ', '😀a']],
    [
      '[like(a, "a%d"), like(a, "a_cd"), like(a, "%c"), like("5%", "_\\\\%")]',
      { a: 'a😀cd' },
      [true, true, false, true],
    ],
    ['[text(a), text(b)]', { a: 9007199254740993n, b: { x: [1] } }, ['9007199254740993', '{"x":[1]}']],
    ['"\\u00e9\\t\\""', {}, 'é\t"'],

    ['time(a)', { a: '1970-01-01T01:00:01.5+01:00' }, 1500],
    ['isoTime(at)', { at: -1 }, '1969-12-31T23:59:59.999Z'],
    [
      '[year(a), month(a), day(a), dayOfWeek(a), minute(a), second(a)]',
      { a: '2026-03-08 07:04:05' },
      [2026, 3, 8, 7, 4, 5],
    ],
    ['[hour(a, "America/New_York"), date(a, "Pacific/Honolulu")]', { a: '2026-03-08T07:00Z' }, [3, '2026-03-07']],
  ])('%s', (source, row, expected) => {
    expect(evaluate(source, row)).toEqual(expected);
  });

  test.each(['constructor', '__proto__', 'a.constructor', 'a["__proto__"]', 'b.length', 'b[0]', 'process.env'])(
    '%s reaches nothing outside the row',
    (source) => expect(evaluate(source, { a: {}, b: 'text' })).toBe(null),
  );

  test('like agrees with a regular expression', () => {
    const over = (...units: string[]) => fc.string({ unit: fc.constantFrom(...units), maxLength: 7 });
    const property = fc.property(over('a', 'b', '😀'), over('a', 'b', '😀', '%', '_'), (text, pattern) => {
      const oracle = new RegExp(`^${pattern.replaceAll('%', '.*').replaceAll('_', '.')}$`, 'u');
      expect(evaluate(`like(a, "${pattern}")`, { a: text })).toBe(oracle.test(text));
    });
    fc.assert(property, { seed: 1, numRuns: 2000 });
  });

  test('like does not backtrack exponentially', () => {
    expect(evaluate(`like(a, "${'%a'.repeat(50)}b")`, { a: 'a'.repeat(20_000) })).toBe(false);
  });
});

describe('a row that an expression cannot use', () => {
  test.each<[string, Row, string]>([
    ['price * 2', { price: 'free' }, 'price is "free", not a number, in price * 2'],
    ['price * 2', { price: true }, 'price is true, not a number'],
    ['price > 2', { price: 'free' }, 'price > 2 cannot compare "free" with 2'],
    ['a * a', { a: 1e200 }, 'a * a is not a finite number'],
    ['sqrt(a)', { a: -1 }, 'sqrt(a) is not a finite number'],
    ['pow(a, 1000000000)', { a: 3 }, 'is not a finite number'],
    ['pow(amount, 1000000000)', { amount: money('1.1') }, 'has over 400 digits'],
    ['a && true', { a: 1 }, 'a is 1, not true or false'],
    ['lower(a)', { a: [] }, 'a is [], not text'],
    ['1 in a', { a: 'abc' }, 'not a list'],
    ['hour(a)', { a: '2026-02-30T00:00Z' }, 'not epoch milliseconds or ISO 8601'],
    ['substring("a", a)', { a: 0.5 }, 'not a whole number'],
    ['replace(a, "x", a)', { a: 'x'.repeat(100_000) }, 'is longer than'],
    ['concat(a, a)', { a: 'x'.repeat(9_000_000) }, 'is longer than'],
    ['padStart("", a)', { a: 1e9 }, 'pads to over'],
  ])('%s', (source, row, message) => {
    expect(() => evaluate(source, row)).toThrow(BadValueError);
    expect(() => evaluate(source, row)).toThrow(message);
  });
});

describe('check', () => {
  test.each([
    ['a = 1', 'Write == to compare'],
    ['a > 1 and b > 2', 'Write && for and'],
    ['a = 1 AND b > 2', 'Write == to compare'],
    ['a > 1 AND b = 2', 'Write && for and'],
    ['a is not null', 'x != null'],
    ['a in (1, 2)', 'square brackets'],
    ['a <> 1', 'Write !='],
    ['a > 5m', 'duration("5m")'],
    ['unit price > 1', '`backticks`'],
    ['(a > 1', 'cannot be read at character 7'],
    [' ', 'is not one whole expression'],
    ['concat(a', 'ends an expression at a comma'],
    ['kind == “bid”', 'U+201C'],
    ['user.price\u00a0> 1', 'U+00A0'],
    ['a == NULL', 'Write null'],
    ['coalesce(a or b)', 'is not a word'],
    ['a'.repeat(256), 'over 255 characters'],
    ['a & b', 'there is no operator &'],
    ['a.toLowerCase()', 'only a function can be called'],
    ['constructor("x")', 'there is no function "constructor"'],
    ['lowr(a)', 'Did you mean "lower"?'],
    ['now()', 'sees only the row'],
    ['round()', 'round takes 1 or 2 arguments, not 0'],
    ['"\\d"', 'is not an escape'],
    ['1e999', 'too large'],
    ['a + " "', 'concat(...)'],
    ['code * 2', 'code is text, but code * 2 needs a number'],
    ['code == 7', 'cannot be compared'],
    ['code in ["a", 7]', 'cannot be compared'],
    ['at > "2026-01-01"', 'time(...)'],
    ['paid == "true"', 'cannot be compared'],
    ['1 < a < 3', 'cannot be compared'],
    ['a in "abc"', 'is not a list'],
    ['amount && paid', 'needs true or false'],
    ['hour(a, "Paris")', 'Did you mean "Europe/Paris"?'],
    ['like(a, b)', 'must be written out'],
    ['time("yesterday")', 'not epoch milliseconds'],
    ['duration("1mo")', 'duration takes'],
  ])('refuses %s', (source, message) => expect(check(source).problems).toContain(message));

  test.each([
    ['brackets', `${'('.repeat(40_000)}1${')'.repeat(40_000)}`],
    ['signs', `${'!'.repeat(90_000)}a`],
    ['a chain', Array(20_000).fill('a').join('+')],
  ])('refuses too many levels of %s', (_, source) => expect(check(source).problems).toContain('levels deep'));
});

describe('the reference', () => {
  const page = readFileSync(new URL('../../docs/expressions.md', import.meta.url), 'utf8');
  const examples = [...page.matchAll(/^\|.*\|.*\| `(.*)` \| `(.*)` \|\r?$/gm)].map((row) => row.slice(1));

  test.each(examples)('%s is %s', (source, result) => expect(toJson(evaluate(source))).toBe(result));

  test('has every function', () => {
    expect(examples.length).toBeGreaterThan(25);
    const functions = [...BUILTINS.keys()].filter((name) => /^[a-z]/.test(name) && name !== 'in');
    expect(functions.filter((name) => !page.includes(`\`${name}(`))).toEqual([]);
  });
});

describe('fuzzing', () => {
  const names = [...BUILTINS.keys()];
  const atoms = [
    'a',
    'b',
    'code',
    'amount',
    'a.b',
    '`x y`',
    '0',
    '-1',
    '2.5',
    '1e308',
    '9007199254740993',
    'null',
    'true',
  ];
  const atom = fc.constantFrom(...atoms, '""', '"7"', '"%a_"', '"UTC"');
  const { expression } = fc.letrec<{ expression: string }>((tie) => {
    const inner = tie('expression');
    const operator = fc.constantFrom(...'+ - * / % == != < >= && || ?? in **'.split(' '));
    const name = fc.constantFrom(...names.filter((each) => /^[a-z]/.test(each) && each !== 'in'));
    return {
      expression: fc.oneof(
        { maxDepth: 3 },
        atom,
        fc.tuple(inner, operator, inner).map((parts) => `(${parts.join(' ')})`),
        fc.tuple(name, fc.array(inner, { minLength: 1, maxLength: 3 })).map(([f, args]) => `${f}(${args})`),
        fc.tuple(inner, inner, inner).map(([a, b, c]) => `(${a} ? -${b} : [${c}][${a}])`),
      ),
    };
  });
  const odd = [2n ** 70n, money('-0.001'), money('1e399'), '1e5', '', '2026-01-01', 1e308, -1e15, 0, 3];
  const value = fc.oneof(fc.jsonValue({ maxDepth: 1 }).map(toValue), fc.constantFrom(...odd));
  const row = fc.record({ a: value, b: value, code: fc.string(), amount: fc.constantFrom(money('0'), money('1.5')) });

  test('any text is an expression or a problem', () => {
    const piece = fc.oneof(atom, fc.constantFrom(...names, ...'()[]`"\'\\.,;?: '), fc.string({ unit: 'binary' }));
    const property = fc.property(fc.array(piece, { maxLength: 12 }), (pieces) => {
      expect(check(pieces.join('')).tree).toHaveProperty('type');
    });
    fc.assert(property, { seed: 2, numRuns: 5000 });
  });

  test('any row gives a value that can be stored, or a BadValueError', () => {
    let evaluated = 0;
    const property = fc.property(expression, row, (source, fields) => {
      if (check(source).problems) return;
      let result: unknown;
      try {
        result = evaluate(source, fields);
      } catch (error) {
        if (error instanceof BadValueError) return;
        throw error;
      }
      expect(toValue(result)).toEqual(result);
      evaluated++;
    });
    fc.assert(property, { seed: 3, numRuns: 8000 });
    expect(evaluated).toBeGreaterThan(2000);
  });

  test('a printed tree reads back the same, so that different trees have different fingerprints', () => {
    const property = fc.property(expression, (source) => {
      const tree = parseExpression(source);
      expect(parseExpression(printExpression(tree))).toEqual(tree);
    });
    fc.assert(property, { seed: 4, numRuns: 2000 });
  });
});
