n = int(input())
a = list(map(int, input().split()))
low, best = a[0], 0
for price in a:
    low = min(low, price)
    best = max(best, price - low)
print(best)
