"""Scatters towns by the seed, and scores the length of the solution's round trip.

Try it without the judge: python3 tester.py -exec "python3 ../solutions/weak.py" -seed 1
"""

import argparse
import math
import random
import subprocess

parser = argparse.ArgumentParser()
parser.add_argument("-exec", required=True)
parser.add_argument("-seed", required=True, type=int)
arguments = parser.parse_args()

chance = random.Random(arguments.seed)
count = chance.randint(30, 60)
towns = [(chance.randrange(1000), chance.randrange(1000)) for _ in range(count)]
question = f"{count}\n" + "".join(f"{x} {y}\n" for x, y in towns)
solution = subprocess.run(
    arguments.exec.split(), input=question.encode(), stdout=subprocess.PIPE, check=False
)

answer = solution.stdout.split()
if sorted(answer) == sorted(b"%d" % town for town in range(count)):
    trip = [towns[int(word)] for word in answer]
    print("Score =", round(sum(map(math.dist, trip, trip[1:] + trip[:1])), 2))
else:
    print(f"The answer must name each town from 0 to {count - 1} once.")
    print("Score = -1")
