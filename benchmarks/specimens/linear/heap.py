import heapq

n = int(input())
a = list(map(int, input().split()))
heap = []
for x in a:
    heapq.heappush(heap, x)
print(sum(i * heapq.heappop(heap) for i in range(n)))
