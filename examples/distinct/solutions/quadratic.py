input()
seen = []
for number in input().split():
    if number not in seen:
        seen.append(number)
print(len(seen))
