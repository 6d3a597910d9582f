# The average price of the last 24 hours, every hour.
name: average-price
nodes:
  trades:
    type: source
    time: { field: ts, outOfOrderness: 1m }
  average:
    type: aggregate
    from: trades
    window: { type: rolling, size: 24h, every: 1h }
    aggregates: { price: { avg: price }, trades: { count: "*" } }
