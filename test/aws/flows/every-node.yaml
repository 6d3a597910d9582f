name: every-node
nodes:
  orders:
    type: source
    time: { field: ts, outOfOrderness: 1s }
    fields: { price: decimal }
    idle: { after: 1s, advance: true }
  payments:
    type: source
    format: csv
    fields: { ts: time, order: number }
    time: { field: ts, outOfOrderness: 1s }
    idle: { after: 1s, advance: true }
  sales:
    type: aggregate
    from: orders
    window: { type: tumbling, size: 1m }
    groupBy: [product]
    aggregates: { total: { sum: price } }
  best:
    type: topN
    from: sales
    n: 1
    orderBy: [{ desc: total }]
  visits:
    type: aggregate
    from: orders
    window: { type: session, gap: 10s }
    groupBy: [customer]
    aggregates: { orders: { count: "*" } }
  paid:
    type: join
    from: [orders, payments]
    window: { type: tumbling, size: 1m }
    on: { id: order }
  spending:
    type: process
    from: orders
    groupBy: [customer]
    module: ./spending.ts
