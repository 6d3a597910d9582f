import { BadValueError, InputError } from '../core/errors.ts';
import { describeValue } from '../core/json.ts';
import { parseNumber } from '../core/numbers.ts';
import { TimeParser } from '../decode/time-parser.ts';
import type { SourcePlan } from '../flow/plan.ts';
import type { SampleRow } from './file-csv-sample.ts';
import { looseName } from './file-names.ts';

/** What a source's flow says about its CSV files, and so which of their rows are headers and which are events. */
export class CsvExpectation {
  readonly declared: string[];
  /** Every field that the flow is known to name. */
  readonly names: string[];
  readonly timeField: string | undefined;
  private readonly times: TimeParser;

  constructor(
    readonly source: SourcePlan,
    fieldsInUse: string[],
  ) {
    const { time, fields } = source;
    this.declared = fields.map(([name]) => name);
    this.timeField = 'field' in time ? time.field : undefined;
    this.times = new TimeParser('field' in time ? time : {});
    const timeFields = [this.timeField, time.mode === 'producer' ? time.watermark : undefined];
    this.names = [...new Set([...this.declared, ...timeFields.filter((name) => name !== undefined), ...fieldsInUse])];
  }

  /** A file could do without a header. */
  get hasOrder(): boolean {
    return this.timeField === undefined ? this.declared.length > 0 : this.declared.includes(this.timeField);
  }

  namesIn({ cells }: SampleRow): string[] {
    const present = new Set(cells.map(looseName));
    return this.names.filter((name) => present.has(looseName(name)));
  }

  fitsOrder({ cells, filled }: SampleRow): boolean {
    return this.hasOrder && cells.length >= this.declared.length && filled <= this.declared.length;
  }

  isHeader(row: SampleRow, below: SampleRow[]): boolean {
    const found = this.namesIn(row);
    if (this.timeField !== undefined) {
      const namesAll = this.declared.every((name) => found.includes(name));
      return found.includes(this.timeField) && (namesAll || !this.isEvent(row)) && !isTitle(row, below);
    }
    if (this.hasOrder) return found.length * 2 > this.declared.length || (found.length > 0 && !this.fitsOrder(row));
    return this.names.length > 0 ? found.length > 0 : !isTitle(row, below);
  }

  /** An event in the order of `fields`. A lone cell among empty ones is a title, whatever it says. */
  isEvent(row: SampleRow): boolean {
    if (!this.fitsOrder(row) || row.filled < Math.min(2, this.declared.length)) return false;
    if (this.timeField !== undefined) return this.looksLikeTime(row.cells[this.declared.indexOf(this.timeField)]);
    return this.source.fields.every(
      ([, type], i) => (type !== 'number' && type !== 'decimal') || /^$|\d/.test(row.cells[i]),
    );
  }

  /** Names some of the flow's fields and holds no number, so it can only be meant as a header. */
  isMeantAsHeader(row: SampleRow): boolean {
    return this.namesIn(row).length > 0 && row.cells.every((cell) => parseNumber(cell) === undefined) && row.filled > 1;
  }

  /** The field of each cell. A name that differs from the flow's only in letter case or spacing is the flow's. */
  columnsOf(header: SampleRow, file: string): string[] {
    if (!header.isUtf8) {
      throw new InputError(
        `${file}, line ${header.line}: the header is not UTF-8. Set the source's \`encoding\`, such as windows-1252.`,
      );
    }
    const written = header.cells.map((cell) => (this.names.includes(cell) ? cell : cell.trim()));
    const unmatched = this.names.filter((name) => !written.includes(name));
    const uses = new Map<string, number>();
    return written.map((cell) => {
      if (cell === '') return cell;
      const name = this.names.includes(cell)
        ? cell
        : (unmatched.find((other) => looseName(other) === looseName(cell)) ?? cell);
      const use = (uses.get(name) ?? 0) + 1;
      uses.set(name, use);
      if (use === 1) return name;
      if (!this.names.includes(name)) return `${name} (${use})`;
      throw new InputError(`${file}, line ${header.line}: two columns are named ${describeValue(name)}. Rename one.`);
    });
  }

  private looksLikeTime(cell: string): boolean {
    if (/^[+-]?\d/.test(cell)) return true;
    try {
      this.times.fromValue(cell);
      return true;
    } catch (error) {
      if (error instanceof BadValueError) return false;
      throw error;
    }
  }
}

function isTitle(row: SampleRow, below: SampleRow[]): boolean {
  return row.filled === 1 && below.length > 0 && below.every(({ filled }) => filled > 1);
}
