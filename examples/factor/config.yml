# Read a composite number up to 10^12. Print two numbers above 1 whose product it is.
type: standard-io@1
limits:
  timeMs: 1000
  memoryBytes: 268435456
checker:
  source: checker/checker.py
  language: python3
modelSolutions:
  - source: solutions/right.cpp
    language: cpp20-gcc
groups:
  - {group: 0, points: 0, examples: true}
  - {group: 1, points: 30}
  - {group: 2, points: 70}
