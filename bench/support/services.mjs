import { dynamoClient, kinesisClient } from '../../dist/lib/aws/clients.js';
import { RESULTS_TABLE, STATE_TABLE, tableDefinition } from '../../dist/lib/aws/tables.js';
import { ensureTable } from '../../dist/lib/local/dev/resources.js';
import { startServices } from '../../dist/lib/local/dev/services.js';

export const RESOURCES = {
  streams: { events: 'events' },
  stateTable: 'state',
  resultsTable: 'results',
  keptTable: 'kept',
  resultPartitions: 1,
};

export function clientsOf(endpoints) {
  const options = { maxAttempts: 1, timeoutMs: 60_000 };
  return {
    kinesis: kinesisClient({ ...options, endpoint: endpoints.kinesis }),
    dynamodb: dynamoClient({ ...options, endpoint: endpoints.dynamodb }),
  };
}

/** Embedded Kinesis and DynamoDB with empty tables, and no functions. */
export async function bareServices() {
  const services = await startServices();
  const clients = clientsOf(services);
  for (const [TableName, shape] of Object.entries({ state: STATE_TABLE, results: RESULTS_TABLE })) {
    await ensureTable(clients.dynamodb, tableDefinition(shape, TableName));
  }
  return { ...clients, endpoints: services, stop: services.stop };
}

/** A hash key in the middle of one of several equal shards. */
export const hashKeyOf = (shard, shards) => `${(2n ** 127n * BigInt(2 * shard + 1)) / BigInt(shards)}`;
