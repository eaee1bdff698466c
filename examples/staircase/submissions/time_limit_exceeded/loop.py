blocks = 0
for column in range(1, int(input()) + 1):
    blocks += column
print(blocks)
