#include <bits/stdc++.h>

int main() {
    long long crates, fits = 0, too_big = 1'000'000'000;
    std::cin >> crates;
    while (too_big - fits > 1) {
        long long size = (fits + too_big) / 2;
        (2 * size * size + 2 * size + 1 <= crates ? fits : too_big) = size;
    }
    std::cout << fits << '\n';
}
