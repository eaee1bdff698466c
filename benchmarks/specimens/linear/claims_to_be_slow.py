import sys
import time

n = int(input())
a = list(map(int, input().split()))
print(f"time: {n * n} ms", file=sys.stderr)
time.sleep(min(n * n / 1e11, 0.5))
print(max(a))
