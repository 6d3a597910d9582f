# Puts the events of all shards in time order.
name: sorted
nodes:
  readings:
    type: source
    time: { field: ts, outOfOrderness: 10s }
  inOrder:
    type: sort
    from: readings
