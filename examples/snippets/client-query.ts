import type { RowsOf } from 'tidemark';
import { connect } from 'tidemark/client';
import type shop from '../typed/flow.ts';

const client = await connect<RowsOf<typeof shop>>({ stack: 'Shop' });

const yesterday = Date.now() - 24 * 3600 * 1000;
for await (const { row, firedBy } of client.query({ output: 'bestSellers', from: yesterday })) {
  console.log(row.windowEnd, row.topN, row.product, firedBy);
}

const first = await client.page({ group: { product: 'desk' }, newestFirst: true, limit: 24 });
if (first.cursor) await client.page({ group: { product: 'desk' }, newestFirst: true, limit: 24, cursor: first.cursor });

const lastHour = await client.latest({ output: 'bestSellers' });
console.log(lastHour.map(({ row }) => row.product));

client.close();
