# Reports each order that was not paid within an hour.
name: unpaid-orders
nodes:
  orderEvents:
    type: source
    time: { field: ts, outOfOrderness: 1m }
    idle: { advance: true }
  unpaid:
    type: process
    from: orderEvents
    groupBy: [order]
    module: ./unpaid.ts
