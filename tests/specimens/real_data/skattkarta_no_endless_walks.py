MOVES = {"<": (0, -1), ">": (0, 1), "^": (-1, 0), "v": (1, 0)}

rows, columns = int(input()), int(input())
grid = [input() for _ in range(rows)]
row = column = 0
while grid[row][column] in MOVES:
    down, right = MOVES[grid[row][column]]
    row, column = row + down, column + right
print("sushi" if grid[row][column] == "A" else "samuraj")
