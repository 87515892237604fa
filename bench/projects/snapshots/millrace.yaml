name: snapshots
