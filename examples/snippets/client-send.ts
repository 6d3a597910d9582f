import { connect } from 'tidemark/client';

const client = await connect({ dev: true }); // or { stack: 'Shop', profile: 'prod', region: 'eu-west-1' }

const orders = [
  { ts: new Date().toISOString(), customer: 'c-17', product: 'desk', price: 240 },
  { ts: new Date().toISOString(), customer: 'c-42', product: 'lamp', price: 35 },
];
const { events, records } = await client.send(orders, { key: 'customer' });
console.log(`${events} events in ${records} records`);

client.close();
