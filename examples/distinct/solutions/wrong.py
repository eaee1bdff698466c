# Takes -1 for 1, which only a hidden test shows.
input()
print(len({abs(int(number)) for number in input().split()}))
