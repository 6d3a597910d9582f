import { isUtf8 } from 'node:buffer';
import { closeSync, fstatSync, openSync, type Stats, statSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { toJson } from '../../core/json.ts';
import type { Row } from '../../core/values.ts';
import type { KeptEvent } from '../../engine/items.ts';
import { counted, note } from '../output/terminal.ts';
import { UsageError } from '../usage-error.ts';

const REASONS_SHOWN = 3;
const KINDS = ['late', 'rejected'] as const;

type Kind = KeptEvent['kind'];
export type KeptPaths = Partial<Record<Kind, string>>;

function statOf(path: string): Stats | undefined {
  return path === '-' ? fstatSync(0) : statSync(path, { throwIfNoEntry: false });
}

/** Links and other spellings of a path count. Devices such as /dev/null can be shared. */
function isSameFile(path: string, other: string): boolean {
  const [a, b] = [statOf(path), statOf(other)];
  return a && b ? a.isFile() && a.dev === b.dev && a.ino === b.ino : resolve(path) === resolve(other);
}

function entryOf({ event, reason, bytes }: KeptEvent): Row {
  return isUtf8(bytes) ? { event, reason } : { event, reason, base64: Buffer.from(bytes).toString('base64') };
}

/** Counts late and rejected events, and writes them to the files that were asked for. */
export class KeptFiles {
  readonly counts = { late: 0, rejected: 0 };
  private readonly files: Partial<Record<Kind, number>> = {};

  /** `inputs` are the files that the run reads, which must not be written over. */
  constructor(
    private readonly paths: KeptPaths,
    inputs: string[],
  ) {
    for (const kind of KINDS) {
      const path = paths[kind];
      if (path === '-') throw new UsageError(`--${kind} needs a file, since the rows go to standard output.`);
      if (path !== undefined && inputs.some((input) => isSameFile(path, input))) {
        throw new UsageError(`--${kind} would overwrite ${path}, which the run reads. Name another file.`);
      }
    }
    if (paths.late !== undefined && paths.rejected !== undefined && isSameFile(paths.late, paths.rejected)) {
      throw new UsageError('--late and --rejected need a file each.');
    }
    for (const kind of KINDS) if (paths[kind] !== undefined) this.files[kind] = openSync(paths[kind], 'w');
  }

  /** Returns the reasons that are worth showing: the first few of each kind. */
  add(events: KeptEvent[]): string[] {
    const shown: string[] = [];
    for (const kind of KINDS) {
      const ofKind = events.filter((event) => event.kind === kind);
      const first = ofKind.slice(0, Math.max(0, REASONS_SHOWN - this.counts[kind]));
      shown.push(...first.map(({ reason }) => `${kind}: ${reason}`));
      this.counts[kind] += ofKind.length;
      const file = this.files[kind];
      if (file !== undefined && ofKind.length > 0) {
        writeFileSync(file, ofKind.map((event) => `${toJson(entryOf(event))}\n`).join(''));
      }
    }
    return shown;
  }

  summarise(): void {
    for (const kind of KINDS) {
      const count = this.counts[kind];
      const path = this.paths[kind];
      const where = path === undefined ? `Keep ${count === 1 ? 'it' : 'them'} with --${kind} FILE.` : `See ${path}.`;
      if (count > 0) note(`${counted(count, 'event')} ${count === 1 ? 'was' : 'were'} ${kind}. ${where}`);
    }
  }

  close(): void {
    for (const file of Object.values(this.files)) closeSync(file);
  }
}
