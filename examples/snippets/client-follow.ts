import { connect, toJson } from 'tidemark/client';

const client = await connect({ dev: true });

for await (const results of client.follow({ output: 'sales', from: Date.now(), signal: AbortSignal.timeout(60_000) })) {
  for (const { id, firedBy, row } of results) console.log(id, firedBy, toJson(row));
}

const { watermark, heldBy, stopped } = await client.status();
console.log(watermark, heldBy?.shard, stopped?.message);

for await (const { event, reason } of client.rejected({ newestFirst: true, limit: 10 })) console.log(reason, event);

client.close();
