import { App, Stack } from 'aws-cdk-lib';
import { TidemarkFlow } from 'tidemark/cdk';

const app = new App({ outdir: 'cdk.out' });
const stack = new Stack(app, 'Blank');
new TidemarkFlow(stack, 'Shop', { flow: 'examples/typed/flow.ts' });
new TidemarkFlow(stack, 'Devices', { flow: 'examples/silent-devices/flow.yaml' });
app.synth();
