import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { Level } from 'level';
import { TidemarkError } from '../../core/errors.ts';
import { DAY, HOUR } from '../../core/time.ts';

/** How long a directory's streams and state last. A laptop can stay shut for longer than any AWS default. */
export const KEEP_MS = 20 * 365 * DAY;

/** How far the poller has got in each shard, as Lambda's event source mapping remembers it. */
export interface Checkpoints {
  get(key: string): Promise<string | undefined>;
  put(key: string, sequence: string): Promise<void>;
}

/** The folder given as `--dir`, held by one process at a time. */
export class Directory {
  readonly kinesisPath: string;
  readonly dynamodbPath: string;

  private constructor(
    path: string,
    private readonly database: Level,
  ) {
    this.kinesisPath = join(path, 'kinesis');
    this.dynamodbPath = join(path, 'dynamodb');
  }

  /** LevelDB's lock belongs to the operating system, so it goes with the process, however that ends. */
  static async open(path: string): Promise<Directory> {
    await mkdir(path, { recursive: true, mode: 0o700 });
    const directory = new Directory(path, await openDatabase(join(path, 'checkpoints'), path));
    try {
      await mend(directory.kinesisPath, '!meta!', mendStream);
      await mend(directory.dynamodbPath, 'table~', mendTable);
    } catch (error) {
      await directory.close();
      throw error;
    }
    return directory;
  }

  get checkpoints(): Checkpoints {
    return this.database;
  }

  close(): Promise<void> {
    return this.database.close();
  }
}

async function openDatabase(path: string, owner: string): Promise<Level> {
  const database = new Level(path);
  try {
    await database.open();
    return database;
  } catch (error) {
    const cause = ((error as Error).cause ?? error) as NodeJS.ErrnoException;
    throw new TidemarkError(
      cause.code === 'LEVEL_LOCKED'
        ? `Another tidemark dev is using ${owner}. Stop it, or give this one another --dir.`
        : `${owner} cannot be opened: ${cause.message}`,
      { cause },
    );
  }
}

type Description = Record<string, unknown>;

/**
 * The embedded services finish creating and resharding on a timer, and never do if they are killed before it.
 * Their APIs offer no way out of that, so their stored descriptions are put right before they start.
 */
async function mend(
  path: string,
  prefix: string,
  mendOne: (description: Description) => Description | undefined,
): Promise<void> {
  const database = await openDatabase(path, path);
  try {
    for (const [key, text] of await database.iterator({ gt: prefix, lt: `${prefix}\x7f` }).all()) {
      const mended = mendOne(JSON.parse(text));
      await (mended ? database.put(key, JSON.stringify(mended)) : database.del(key));
    }
  } finally {
    await database.close();
  }
}

/** kinesalite's API stops at seven days of retention, after which it would drop what a new version should reread. */
function mendStream(stream: Description): Description | undefined {
  if (stream.StreamStatus === 'CREATING') return undefined;
  return { ...stream, StreamStatus: 'ACTIVE', RetentionPeriodHours: KEEP_MS / HOUR };
}

function mendTable(table: Description): Description | undefined {
  return table.TableStatus === 'CREATING' ? undefined : table;
}
