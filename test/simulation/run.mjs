import { runBundled } from './bundle.mjs';

process.exitCode = (await runBundled(process.argv.slice(2))).status ?? 1;
