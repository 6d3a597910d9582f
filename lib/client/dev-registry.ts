import { mkdir, readdir, rm, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';

/** Each running `dev` leaves an empty file here. Its name says everything, so it is never seen half written. */
function folder(): string {
  return join(process.env.TIDEMARK_HOME || join(homedir(), '.tidemark'), 'dev');
}

const ENTRY = /^(\d+)-(\d+)$/;

export interface RegisteredDev {
  pid: number;
  url: string;
}

/** Lets clients find this process's `dev`. Returns the function that undoes it. */
export async function registerDev(url: string): Promise<() => Promise<void>> {
  const path = join(folder(), `${process.pid}-${new URL(url).port}`);
  await mkdir(folder(), { recursive: true, mode: 0o700 });
  await writeFile(path, '', { mode: 0o600 });
  return () => rm(path, { force: true });
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

/** Forgets those that were killed. */
export async function registeredDevs(): Promise<RegisteredDev[]> {
  const names = await readdir(folder()).catch((error: NodeJS.ErrnoException) => {
    if (error.code === 'ENOENT') return [];
    throw error;
  });
  const devs: RegisteredDev[] = [];
  for (const name of names) {
    const [, pid, port] = ENTRY.exec(name) ?? [];
    if (!pid) continue;
    if (isRunning(Number(pid))) devs.push({ pid: Number(pid), url: `http://127.0.0.1:${port}` });
    else await rm(join(folder(), name), { force: true });
  }
  return devs;
}
