import { createHash } from 'node:crypto';
import { basename, extname } from 'node:path';
import { messageOf, TidemarkError } from '../core/errors.ts';
import { FLOW_LIMITS } from '../flow/limits.ts';
import { isFlowModule, readFlow, readFlowText } from '../flow/load.ts';
import type { Problem } from '../flow/problems.ts';
import type { SaveRequest } from './api.ts';
import { readIfPresent, replaceFile, sameBytes } from './atomic-file.ts';
import { rewriteFlow } from './flow-text.ts';
import { RequestError } from './http.ts';
import { asJson, asObject, isObject, type JsonObject } from './json-data.ts';
import { ModuleTrust } from './module-trust.ts';

const UNDO_STEPS = 200;
const CHANGED = 'The file was changed elsewhere, so your last edit here was not saved. This is what it holds now.';

/** One content of the file. */
export interface Revision {
  id: string;
  /** Undefined while there is no file. */
  bytes: Buffer | undefined;
  text: string;
  definition: JsonObject;
  /** Why the file could not be read as a flow at all. */
  problems: Problem[];
  locked?: string;
}

function idOf(bytes: Buffer | undefined): string {
  return bytes ? createHash('sha256').update(bytes).digest('hex') : 'missing';
}

/** Text in the encoding that the old content's byte-order mark states. */
function encodeLike(old: Buffer | undefined, text: string): Buffer {
  const mark = old?.toString('hex', 0, 2);
  if (mark === 'fffe') return Buffer.from(`\ufeff${text}`, 'utf16le');
  if (mark === 'feff') return Buffer.from(`\ufeff${text}`, 'utf16le').swap16();
  return Buffer.from(mark === 'efbb' ? `\ufeff${text}` : text);
}

/** The flow's file, which a text editor may change at any moment. It is the only file that the console writes. */
export class FlowFile {
  readonly trust = new ModuleTrust();
  private revision: Revision;
  private past: Revision[] = [];
  private future: Revision[] = [];
  private gesture: string | undefined;

  constructor(readonly path: string) {
    this.revision = this.load(readIfPresent(path));
  }

  get canUndo(): boolean {
    return this.past.length > 0;
  }

  get canRedo(): boolean {
    return this.future.length > 0;
  }

  current(): Revision {
    const bytes = readIfPresent(this.path);
    if (!sameBytes(bytes, this.revision.bytes)) {
      this.revision = this.load(bytes);
      // Undo would overwrite the editor's work.
      [this.past, this.future, this.gesture] = [[], [], undefined];
    }
    return this.revision;
  }

  save({ revision, definition, gesture }: SaveRequest): Revision {
    const current = this.editable(revision);
    this.trust.admitRequest(definition);
    // Starting from before the gesture keeps the comment of a setting that was cleared and typed again.
    const continued = gesture === this.gesture ? this.past.at(-1) : undefined;
    const base = continued ?? current;
    const format = extname(this.path).toLowerCase() === '.json' ? 'json' : 'yaml';
    const text = rewriteFlow(base.text, format, definition);
    if (text === current.text) return current;
    const bytes = encodeLike(current.bytes, text);
    if (bytes.length > FLOW_LIMITS.fileBytes)
      throw new RequestError(422, `A flow’s file holds at most ${FLOW_LIMITS.fileBytes} bytes.`);
    this.write({ id: idOf(bytes), bytes, text, definition, problems: [] });
    if (!continued) this.past = [...this.past.slice(1 - UNDO_STEPS), current];
    [this.future, this.gesture] = [[], gesture];
    return this.revision;
  }

  travel(direction: 'undo' | 'redo', revision: string): Revision {
    const current = this.editable(revision);
    const [from, to] = direction === 'undo' ? [this.past, this.future] : [this.future, this.past];
    const target = from.at(-1);
    if (!target) return current;
    const bytes = target.bytes ?? Buffer.alloc(0);
    this.write({ ...target, id: idOf(bytes), bytes });
    from.pop();
    to.push(current);
    this.gesture = undefined;
    return this.revision;
  }

  private editable(revision: string): Revision {
    const current = this.current();
    if (current.id !== revision) throw new RequestError(409, CHANGED);
    if (current.locked) throw new RequestError(403, current.locked);
    return current;
  }

  private write(next: Revision & { bytes: Buffer }): void {
    let replaced: boolean;
    try {
      replaced = replaceFile(this.path, this.revision.bytes, next.bytes);
    } catch (cause) {
      throw new TidemarkError(`${this.path} cannot be written: ${messageOf(cause)}`, { cause });
    }
    if (!replaced) throw new RequestError(409, CHANGED);
    this.revision = next;
  }

  /** If the file changes again after `bytes` was read, no save can succeed until it has been loaded again. */
  private load(bytes: Buffer | undefined): Revision {
    const isCode = isFlowModule(this.path);
    const { definition: found, problems } = bytes || isCode ? readFlow(this.path) : { definition: null, problems: [] };
    const unreadable = problems.length > 0 || (found !== null && !isObject(found));
    const name = basename(this.path, extname(this.path)).replace(/[^\w-]+/g, '-');
    const definition = found === null ? { name } : asObject(asJson(found));
    this.trust.foundInFile(definition);
    const locked = isCode
      ? 'This flow is code, so it is read-only here. Changes to its file show up as you save them.'
      : unreadable
        ? 'The file cannot be read as a flow. Mend it in a text editor, and it will show up here.'
        : undefined;
    const text = bytes && !locked ? readFlowText(this.path) : '';
    return { id: idOf(bytes), bytes, text, definition, problems, locked };
  }
}
