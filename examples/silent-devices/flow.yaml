# Alerts when a device has been silent for five minutes.
name: silent-devices
nodes:
  heartbeats:
    type: source
    time: { field: ts, outOfOrderness: 10s }
    idle: { advance: true } # the alert must come even if every device falls silent
  alerts:
    type: process
    from: heartbeats
    groupBy: [device]
    module: ./alert.ts
