# Each input holds n. In how many ways can n queens stand on an n by n board, none attacking
# another? Send a zip of the answers: 1a.out, 2a.out and 3a.out.
type: output-only@1
limits:
  timeMs: 1000
  memoryBytes: 268435456
groups:
  - {group: 1, points: 20}
  - {group: 2, points: 30}
  - {group: 3, points: 50}
