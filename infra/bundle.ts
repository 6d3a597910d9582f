import { createHash } from 'node:crypto';
import { dirname, extname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { AssetHashType, DockerImage } from 'aws-cdk-lib';
import { Code } from 'aws-cdk-lib/aws-lambda';
import { buildSync } from 'esbuild';
import type { FunctionKind } from '../lib/aws/defaults.ts';
import { packageRoot } from '../lib/core/package-root.ts';
import type { Plan } from '../lib/flow/plan.ts';

export interface BundleContents {
  plan: Plan;
  /** The absolute paths of the `process` modules, by node. */
  modulePaths: Record<string, string>;
  publisher?: keyof typeof PUBLISHERS;
}

const PUBLISHERS = {
  eventBusPublisher: 'lib/aws/event-bus-publisher',
  topicPublisher: 'lib/aws/topic-publisher',
};

/** CommonJS dependencies expect `require` in the ES module that they end up in. */
const BANNER = `import { createRequire as __createRequire } from 'node:module';
const require = __createRequire(import.meta.url);`;

/** A module of this package: compiled, or the source if that is what is running. */
function ownModule(name: string): string {
  const fromSource = extname(fileURLToPath(import.meta.url)) === '.ts';
  return fromSource ? join(packageRoot(), `${name}.ts`) : join(packageRoot(), 'dist', `${name}.js`);
}

/** Only the fire function runs user code and notifies. Every text from the flow is written as a JSON string. */
function entryOf(kind: FunctionKind, { plan, modulePaths, publisher }: BundleContents): string {
  const quote = JSON.stringify;
  const modules = kind === 'fire' ? Object.entries(modulePaths) : [];
  const publishes = kind === 'fire' && publisher;
  return [
    `import wire from ${quote(ownModule(`functions/${kind}`))};`,
    ...modules.map(([, path], i) => `import process${i} from ${quote(path)};`),
    publishes ? `import { ${publisher} } from ${quote(ownModule(PUBLISHERS[publisher]))};` : '',
    `const plan = JSON.parse(${quote(JSON.stringify(plan))});`,
    `const processes = { ${modules.map(([node], i) => `[${quote(node)}]: process${i}`).join(', ')} };`,
    `export const handler = wire({ plan, processes }${publishes ? `, ${publisher}` : ''});`,
  ].join('\n');
}

/** Writes `index.mjs` into `directory`, and returns the files that went into it. */
export function writeBundle(kind: FunctionKind, contents: BundleContents, directory: string): string[] {
  const { metafile } = buildSync({
    stdin: { contents: entryOf(kind, contents), resolveDir: packageRoot(), sourcefile: 'entry.js' },
    absWorkingDir: packageRoot(),
    outfile: join(directory, 'index.mjs'),
    bundle: true,
    platform: 'node',
    format: 'esm',
    target: 'node20',
    // The SDK's ES modules can be pruned, which nearly halves the cold start.
    mainFields: ['module', 'main'],
    // User code must see the same Decimal class as the engine.
    alias: { tidemark: ownModule('lib/index') },
    banner: { js: BANNER },
    define: { __dirname: 'import.meta.dirname', __filename: 'import.meta.filename' },
    // Names stay, so that a stack trace can be read.
    minifySyntax: true,
    minifyWhitespace: true,
    lineLimit: 200,
    metafile: true,
    logLevel: 'silent',
  });
  const [{ inputs }] = Object.values(metafile.outputs);
  return Object.keys(inputs).filter((file) => inputs[file].bytesInOutput > 0);
}

export function bundledCode(kind: FunctionKind, contents: BundleContents): Code {
  return Code.fromAsset(dirname(ownModule(`functions/${kind}`)), {
    assetHashType: AssetHashType.OUTPUT,
    bundling: {
      local: { tryBundle: (directory) => writeBundle(kind, contents, directory).length > 0 },
      // Never run. CDK requires an image, and reuses a bundle whose options it has seen before.
      image: DockerImage.fromRegistry('scratch'),
      command: [createHash('sha256').update(entryOf(kind, contents)).digest('hex')],
    },
  });
}
