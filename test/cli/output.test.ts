import { Writable } from 'node:stream';
import { parse } from 'csv-parse/sync';
import { describe, expect, test, vi } from 'vitest';
import { labelled } from '../../lib/cli/output/labelled.ts';
import { Progress } from '../../lib/cli/output/progress.ts';
import { type Format, RowWriter } from '../../lib/cli/output/row-writer.ts';
import { counted } from '../../lib/cli/output/terminal.ts';
import { Decimal, type Row } from '../../lib/core/values.ts';

async function print(format: Format | undefined, batches: Row[][], isTTY = false) {
  let text = '';
  const sink = new Writable({
    write(chunk, _, done) {
      text += chunk;
      done();
    },
  });
  const out = await RowWriter.open(format, Object.assign(sink, { isTTY }));
  for (const rows of batches) {
    await out.write(rows);
    await out.flush();
  }
  return text;
}

const HOSTILE = 'a\x1b[2Jb\x9b1mc\x07\r\nd\u202ee\x7f';

test('a pipe gets JSON Lines with every digit', async () => {
  const rows = [{ id: 2n ** 64n, price: new Decimal('0.10000000000000000001'), tags: ['a'] }];
  expect(await print(undefined, [rows])).toBe(
    '{"id":18446744073709551616,"price":0.10000000000000000001,"tags":["a"]}\n',
  );
});

test.each(['table', 'jsonl', 'csv'] as const)('no control character reaches a terminal as %s', async (format) => {
  const text = await print(format, [[{ [HOSTILE]: HOSTILE, nested: { inner: HOSTILE } }]], true);
  expect(text.replaceAll('\n', '')).not.toMatch(/[\p{Cc}\u202e]/u);
  expect(text).toContain('a\\u001b[2Jb\\u009b1mc');
  if (format === 'jsonl') expect(JSON.parse(text)[HOSTILE]).toBe(HOSTILE);
});

test('no more rows are taken while the reader is behind', async () => {
  let [taken, release] = [0, () => {}];
  const out = await RowWriter.open('jsonl', new Writable({ write: (_chunk, _, done) => (release = done) }));
  function* entries() {
    for (;;) yield { row: { n: ++taken } };
  }
  void out.writeEntries(entries());
  await new Promise(setImmediate);
  const before = taken;
  release();
  await new Promise(setImmediate);
  expect(taken).toBe(2 * before);
});

describe('a table', () => {
  test('is what a terminal gets, aligned for numbers and wide characters', async () => {
    const rows = [
      { product: '机', total: 1200 },
      { product: 'lamp', total: null },
    ];
    expect((await print(undefined, [rows], true)).split('\n')).toEqual([
      'product  total',
      '───────  ─────',
      '机        1200',
      'lamp      null',
      '',
    ]);
  });

  test('repeats its header only when the fields change', async () => {
    expect(await print('table', [[{ a: 1 }], [{ a: 2 }], [{ b: 3 }]])).toBe('a\n─\n1\n2\n\nb\n─\n3\n');
  });

  test('keeps a field that has the name of a label', () => {
    expect(labelled('table', { output: 'sales' }, { output: 7 })).toEqual({ _output: 'sales', output: 7 });
  });
});

describe('CSV', () => {
  test.each(['=1+1', '+1+1', '-1+1', '@SUM(A1)', '\t=1', '\r=1', '  =1', '＝1'])('defuses %j', async (cell) => {
    expect(parse(await print('csv', [[{ [cell]: cell }]]))).toEqual([[`'${cell}`], [`'${cell}`]]);
  });

  test('leaves numbers alone, quotes what needs it, and tells null from empty text', async () => {
    const rows: Row[] = [{ a: -5, b: 'x,"y"', c: null, d: '', e: { f: 1 }, g: 'p;=q' }, { h: '-1.5' }];
    expect(await print('csv', [rows])).toBe('a,b,c,d,e,g,h\n-5,"x,""y""",,"","{""f"":1}","p;=q",\n,,,,,,-1.5\n');
  });

  test('refuses to drop a field that comes after the header', async () => {
    await expect(print('csv', [[{ a: 1 }], [{ b: 2 }]])).rejects.toThrow(/"b".*--format jsonl/);
  });
});

test('progress shows only on a terminal, for long work, and is erased', () => {
  vi.useFakeTimers({ toFake: ['performance'] });
  const drawn = (isTTY: boolean, elapsed: number) => {
    const write = vi.fn();
    const progress = new Progress({ isTTY, columns: 6, write } as never);
    vi.advanceTimersByTime(elapsed);
    progress.update(() => 'working');
    progress.clear();
    return write.mock.calls.flat();
  };
  expect([drawn(false, 5000), drawn(true, 10), drawn(true, 5000)]).toEqual([[], [], ['\r\x1b[Kworki', '\r\x1b[K']]);
  vi.useRealTimers();
});

test('counts read well', () => {
  expect([0, 1, 1234567].map((n) => counted(n, 'row'))).toEqual(['0 rows', '1 row', '1,234,567 rows']);
});
