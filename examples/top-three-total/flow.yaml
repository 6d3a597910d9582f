# The total of each customer's three highest orders an hour.
name: top-three-total
nodes:
  orders:
    type: source
    time: { field: ts, outOfOrderness: 1m }
  highest:
    type: topN
    from: orders
    window: { type: tumbling, size: 1h }
    groupBy: [customer]
    n: 3
    orderBy: [{ desc: value }]
  totals:
    type: aggregate
    from: highest # reuses the hourly window
    groupBy: [customer]
    aggregates: { total: { sum: value } }
