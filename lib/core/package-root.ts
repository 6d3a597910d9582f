import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

/** The folder with Tidemark's package.json, whether this code runs from source, from dist or from a bundle there. */
export function packageRoot(): string {
  const start = dirname(fileURLToPath(import.meta.url));
  for (let folder = start; folder !== dirname(folder); folder = dirname(folder)) {
    if (existsSync(join(folder, 'package.json'))) return folder;
  }
  throw new Error(`No package.json above ${start}`);
}

/** A file that ships with the package, such as `packagePath('dist', 'functions', 'fire.js')`. */
export function packagePath(...segments: string[]): string {
  return join(packageRoot(), ...segments);
}
