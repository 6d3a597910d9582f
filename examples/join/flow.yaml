# Each order with its shipments of the same day, or with null if it has none.
name: join
nodes:
  orders:
    type: source
    time: { field: ts, outOfOrderness: 1m }
  shipments:
    type: source
    time: { field: ts, outOfOrderness: 1m }
  sameDay:
    type: join
    from: [orders, shipments]
    window: { type: tumbling, size: 1d }
    on: { id: order }
    kind: left
