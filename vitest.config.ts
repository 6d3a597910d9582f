import { defineConfig } from 'vitest/config';
import { packagePath } from './lib/core/package-root.ts';
import manifest from './package.json' with { type: 'json' };

// Examples import the package by name; tests give them the source.
const alias = Object.entries(manifest.exports).flatMap(([subpath, target]) =>
  typeof target === 'string'
    ? []
    : {
        find: new RegExp(`^${manifest.name}${subpath.slice(1)}$`),
        replacement: packagePath(target.default.replace(/^\.\/dist\/(.*)\.js$/, '$1.ts')),
      },
);

export default defineConfig({
  resolve: { alias },
  test: {
    include: ['test/**/*.test.ts', 'examples/**/*.test.ts'],
    globalSetup: 'test/setup/global.ts',
    maxWorkers: '100%',
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
