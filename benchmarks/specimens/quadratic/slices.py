n = int(input())
a = list(map(int, input().split()))
total = 0
while a:
    total += a[0]
    a = a[1:]
print(total)
