problem_format_version: 2025-09
name: Staircase
type: scoring
limits:
  memory: 256
