n = int(input())
a = list(map(int, input().split()))
print(max(sum(a[i:j]) % 1009 for i in range(n) for j in range(i, n + 1)))
