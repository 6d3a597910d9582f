# Counts words in lines such as `1000,spark,3`: a time in milliseconds, a word and a count.
name: word-count
nodes:
  lines:
    type: source
    format: csv
    fields: { ts: time, word: string, count: number }
    time: { field: ts, outOfOrderness: 2s }
  counts:
    type: aggregate
    from: lines
    window: { type: tumbling, size: 5s }
    groupBy: [word]
    aggregates: { total: { sum: count } }
