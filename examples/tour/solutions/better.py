# Turns a stretch of the trip around, for as long as that shortens it.
from itertools import combinations
from math import dist

count = int(input())
towns = [tuple(map(int, input().split())) for _ in range(count)]
order = list(range(count))
improved = True
while improved:
    improved = False
    for first, last in combinations(range(1, count), 2):
        a, b, c, d = (towns[order[at % count]] for at in (first - 1, first, last, last + 1))
        if dist(a, c) + dist(b, d) < dist(a, b) + dist(c, d) - 1e-9:
            order[first : last + 1] = reversed(order[first : last + 1])
            improved = True
print(*order)
