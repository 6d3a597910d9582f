import { spawnSync } from 'node:child_process';
import { devNull } from 'node:os';
import { packagePath } from '../../lib/core/package-root.ts';

/** No test, nor any process that it starts, may reach an AWS account. */
const OFFLINE = {
  AWS_ACCESS_KEY_ID: 'test',
  AWS_SECRET_ACCESS_KEY: 'test',
  AWS_REGION: 'us-east-1',
  AWS_ENDPOINT_URL: 'http://127.0.0.1:1',
  AWS_CONFIG_FILE: devNull,
  AWS_SHARED_CREDENTIALS_FILE: devNull,
  AWS_EC2_METADATA_DISABLED: 'true',
  AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: 'true',
  CDK_DISABLE_CLI_TELEMETRY: 'true',
};

export default function setup(): void {
  for (const name of Object.keys(process.env)) {
    if (name.startsWith('AWS_')) delete process.env[name];
  }
  Object.assign(process.env, OFFLINE);
  const build = spawnSync(process.execPath, [packagePath('scripts', 'build.mjs'), '--fast', '--if-stale']);
  if (build.status !== 0) console.warn(`dist is stale, the build failed:\n${String(build.stderr).slice(0, 800)}`);
}
