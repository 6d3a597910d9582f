import { eventType, flow } from 'tidemark';

export interface Order {
  ts: string;
  customer: string;
  product: string;
  price: number;
}

// A wrong field name, or a sum over text, is a compile error.
export default flow('typed-shop')
  .source('orders', { event: eventType<Order>(), time: { field: 'ts', outOfOrderness: '5m' } })
  .aggregate('sales', {
    from: 'orders',
    window: { type: 'tumbling', size: '1h' },
    groupBy: ['product'],
    aggregates: { total: { sum: 'price' }, orders: { count: '*' } },
  })
  .topN('bestSellers', { from: 'sales', n: 3, orderBy: [{ desc: 'total' }] });
