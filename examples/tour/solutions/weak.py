# Goes from west to east.
count = int(input())
towns = [tuple(map(int, input().split())) for _ in range(count)]
print(*sorted(range(count), key=towns.__getitem__))
