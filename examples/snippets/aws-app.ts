import { App, Stack } from 'aws-cdk-lib';
import { TidemarkFlow } from 'tidemark/cdk';

const stack = new Stack(new App(), 'Shop');
new TidemarkFlow(stack, 'Sales', { flow: 'flow.yaml' });
