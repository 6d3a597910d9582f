import type { CsvDialect } from './csv-layout.ts';

const TYPESET_MINUS = '\u2212';
const SPACING = "[ '\\u2019\\u00a0\\u202f]";
const spelledWith = (mark: string, grouping: string): RegExp =>
  new RegExp(
    `^([+-]?(?:\\d*|[1-9]\\d{0,2}(?:(?:${grouping}|${SPACING})\\d{3})+))(?:${mark}(\\d+(?:[eE][+-]?\\d+)?))?$`,
  );
const SPELLINGS = { '.': spelledWith('\\.', ','), ',': spelledWith(',', '\\.') };

/** The plain spelling of a number that has this decimal mark and perhaps grouped digits. */
function respell(text: string, mark: '.' | ','): string | undefined {
  const [, whole, fraction] = SPELLINGS[mark].exec(text.trim().replace(TYPESET_MINUS, '-')) ?? [];
  if (whole === undefined) return undefined;
  const digits = whole.replace(/[^\d+-]/g, '');
  return fraction === undefined ? digits : `${digits}.${fraction}`;
}

/** The decimal mark that this text must have, if it is a number with one mark and not with the other. */
export function provenMark(text: string): '.' | ',' | undefined {
  const [withPoint, withComma] = [respell(text, '.'), respell(text, ',')];
  if ((withPoint === undefined) === (withComma === undefined)) return undefined;
  return withPoint === undefined ? ',' : '.';
}

/** Respells the cell of a `number` or `decimal` field. Undefined means that it needs another `decimalMark`. */
export function declaredNumber(text: string, { decimalMark, markKnown }: CsvDialect): string | undefined {
  const plain = respell(text, decimalMark);
  const other = respell(text, decimalMark === '.' ? ',' : '.');
  if (plain === undefined) return other === undefined ? text : undefined;
  const couldBeFraction = decimalMark === '.' && !markKnown && text.includes(',') && other !== undefined;
  return couldBeFraction ? undefined : plain;
}

/** Respells an undeclared cell of a file with decimal commas, if arithmetic would otherwise refuse or misread it. */
export function undeclaredNumber(text: string): string {
  return /,|^[+-]?\d{1,3}\.\d{3}$/.test(text) ? (respell(text, ',') ?? text) : text;
}
