import { decode, encode, type Stored } from '../../core/stored.ts';

/** Values take several times the memory of their bytes, so a long list is encoded a page at a time. */
const PAGE_VALUES = 4096;

type Paged = [...full: Uint8Array[], last: Stored[]];

/** A list of records, each of one or more values. */
export class PageWriter {
  private readonly full: Uint8Array[] = [];
  private values: Stored[] = [];

  /** The array onto which to push the next record. */
  next(): Stored[] {
    if (this.values.length >= PAGE_VALUES) {
      this.full.push(encode(this.values));
      this.values = [];
    }
    return this.values;
  }

  finish(): Stored {
    return [...this.full, this.values] satisfies Paged;
  }
}

/** Steps through records of `width` values. The current one is in `values`, from `at`. */
export class PageReader<Value = Stored> {
  values: Value[] = [];
  at = 0;
  private page = 0;

  constructor(
    private readonly stored: Stored,
    private readonly width = 1,
  ) {}

  /** False after the last record. */
  next(): boolean {
    const pages = this.stored as Paged;
    this.at += this.width;
    while (this.at >= this.values.length && this.page < pages.length) {
      const page = pages[this.page++];
      this.values = page instanceof Uint8Array ? decode<Value[]>(page) : (page as Value[]);
      this.at = 0;
    }
    return this.at < this.values.length;
  }
}
