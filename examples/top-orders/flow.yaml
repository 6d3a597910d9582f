# The five most valuable orders a day for each customer.
name: top-orders
nodes:
  orders:
    type: source
    time: { field: ts, outOfOrderness: 1m }
  mostValuable:
    type: topN
    from: orders
    window: { type: tumbling, size: 1d }
    groupBy: [customer]
    n: 5
    orderBy: [{ desc: value }]
