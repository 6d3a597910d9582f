name: shop
nodes:
  orders:
    type: source
    time: { field: ts, outOfOrderness: 5m }
  sales:
    type: aggregate
    from: orders
    window: { type: tumbling, size: 1h }
    groupBy: [product]
    aggregates: { total: { sum: price }, orders: { count: "*" } }
    output: true
  bestSellers:
    type: topN
    from: sales # no window given, so it reuses the window of `sales`
    n: 3
    orderBy: [{ desc: total }]
