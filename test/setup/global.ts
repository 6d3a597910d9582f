import { execFileSync } from 'node:child_process';
import { packagePath } from '../../lib/core/package-root.ts';
import { goOffline } from '../../scripts/offline.mjs';

export default function setup(): void {
  goOffline();
  execFileSync(process.execPath, [packagePath('scripts', 'build.mjs'), '--fast', '--if-stale']);
}
