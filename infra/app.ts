import { App, Stack } from 'aws-cdk-lib';
import { packagePath } from '../lib/core/package-root.ts';
import { TidemarkFlow } from './index.ts';

const stack = new Stack(new App(), 'TidemarkShop', { description: "Tidemark's example flow" });

new TidemarkFlow(stack, 'Shop', { flow: packagePath('examples', 'shop', 'flow.yaml') });
