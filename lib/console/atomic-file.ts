import { randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';

/** Undefined if there is no such file. */
export function readIfPresent(path: string): Buffer | undefined {
  try {
    return fs.readFileSync(path);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
    throw error;
  }
}

export function sameBytes(a: Buffer | undefined, b: Buffer | undefined): boolean {
  return a && b ? a.equals(b) : a === b;
}

/** Unlike `realpath`, this also follows a link to a file that does not exist yet. */
function followLinks(path: string): string {
  if (fs.existsSync(path)) return fs.realpathSync(path);
  if (!fs.lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink()) return path;
  return followLinks(resolve(fs.realpathSync(dirname(path)), fs.readlinkSync(path)));
}

/**
 * Replaces a file in one step, keeping its mode, its owner and any link to it. Returns false, and writes nothing, if the
 * file no longer holds `expected`. It is synchronous so that nothing comes between that check and the rename.
 */
export function replaceFile(path: string, expected: Buffer | undefined, bytes: Buffer): boolean {
  if (!sameBytes(readIfPresent(path), expected)) return false;
  const target = followLinks(path);
  const old = fs.statSync(target, { throwIfNoEntry: false });
  if (old) fs.accessSync(target, fs.constants.W_OK);
  const temporary = join(dirname(target), `.${basename(target)}.${randomUUID()}`);
  try {
    fs.writeFileSync(temporary, bytes, { flag: 'wx', mode: old?.mode, flush: true });
    if (old) {
      if (fs.statSync(temporary).uid !== old.uid && process.getuid?.() === 0) fs.chownSync(temporary, old.uid, old.gid);
      fs.chmodSync(temporary, old.mode);
    }
    if (!sameBytes(readIfPresent(target), expected)) return false;
    fs.renameSync(temporary, target);
    return true;
  } finally {
    fs.rmSync(temporary, { force: true });
  }
}
