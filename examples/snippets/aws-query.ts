import { DynamoDBClient, paginateQuery } from '@aws-sdk/client-dynamodb';

const client = new DynamoDBClient();
const TableName = process.env.RESULTS_TABLE;

// Every product's sales in the windows of 2 March.
const day = {
  TableName,
  IndexName: 'byTime',
  KeyConditionExpression: 'timePk = :output AND timeSk BETWEEN :from AND :to',
  ExpressionAttributeValues: {
    ':output': { S: 'v1#sales#0' },
    ':from': { S: '2026-03-02' },
    ':to': { S: '2026-03-03' },
  },
};

// One product's history, newest first.
const history = {
  TableName,
  KeyConditionExpression: 'pk = :group',
  ExpressionAttributeValues: { ':group': { S: `v1#sales#${JSON.stringify(['desk'])}` } },
  ScanIndexForward: false,
};

for (const query of [day, history]) {
  for await (const { Items = [] } of paginateQuery({ client }, query)) {
    for (const { row, firedBy } of Items) {
      if (row) console.log(row.M?.product.S, row.M?.total.N, firedBy.S);
    }
  }
}
