#include <cstdio>

int main() {
    long long number, factor = 2;
    if (std::scanf("%lld", &number) != 1) return 1;
    while (number % factor != 0) factor++;
    std::printf("%lld %lld\n", factor, number / factor);
}
