import type { SourcePlan } from '../flow/plan.ts';
import type { CsvLayout } from './scanner.ts';

/** A layout, and the habits that a file's first lines show. A Kinesis record has none of them. */
export interface CsvDialect extends CsvLayout {
  /** The header line, which is skipped wherever it comes again. */
  header?: string;
  /** Spaces around a cell are layout, not text. */
  padded?: boolean;
  /** Rows may end with empty cells that have no column. */
  trailingCells?: boolean;
  /** Every cell is quoted, so `""` is the only way to write null. */
  alwaysQuoted?: boolean;
  /** The decimal mark is known and not just the default, so `1,234` has one meaning. */
  markKnown?: boolean;
}

/** How a source's Kinesis records are laid out. */
export function recordLayout(source: SourcePlan): CsvDialect {
  return {
    delimiter: source.delimiter ?? ',',
    columns: source.fields.map(([name]) => name),
    decimalMark: source.decimalMark ?? '.',
    markKnown: source.decimalMark !== undefined,
  };
}
