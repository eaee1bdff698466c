from fractions import Fraction
from math import perm

# The roads connect everything exactly when the choices form one cycle, of some length k, with
# trees hanging from it: perm(n, k) / k cycles, and k * n^(n-k-1) forests on each.
n = int(input())
connected = sum(perm(n, k) * Fraction(n) ** (n - k - 1) for k in range(2, n + 1))
print(f"{float(connected / (n - 1) ** n):.12f}")
