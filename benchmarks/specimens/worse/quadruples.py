import itertools

n = int(input())
a = list(map(int, input().split()))
print(sum(p + q == r + s for p, q, r, s in itertools.product(a, repeat=4)))
