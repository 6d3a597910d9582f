import { expect, test } from 'vitest';
import lockfile from '../../package-lock.json' with { type: 'json' };

test('the lockfile names no registry, so it installs from any', () => {
  expect(Object.entries(lockfile.packages).filter(([, entry]) => 'resolved' in entry)).toEqual([]);
});
