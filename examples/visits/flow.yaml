# A visit ends when its visitor has been away for 30 minutes.
name: visits
nodes:
  views:
    type: source
    time: { field: ts, outOfOrderness: 1m }
  visits:
    type: aggregate
    from: views
    window: { type: session, gap: 30m }
    groupBy: [visitor]
    aggregates:
      views: { count: "*" }
      entry: { first: page }
      exit: { last: page }
