import { spawnSync } from 'node:child_process';
import { packagePath } from '../../lib/core/package-root.ts';
import { goOffline } from '../../scripts/offline.mjs';

export default function setup(): void {
  goOffline();
  const build = spawnSync(process.execPath, [packagePath('scripts', 'build.mjs'), '--fast', '--if-stale']);
  if (build.status !== 0) console.warn(`dist is stale, the build failed:\n${String(build.stderr).slice(0, 800)}`);
}
