# Find a number from 1 to 1000 in ten guesses. Print a guess, flush, and read the reply:
# "higher", "lower" or "correct".
type: standard-io@1
limits:
  timeMs: 1000
  memoryBytes: 268435456
interactor:
  source: interactor/interactor.py
  language: python3
modelSolutions:
  - source: solutions/right.py
    language: python3
groups:
  - {group: 0, points: 0, examples: true}
  - {group: 1, points: 100}
