#include <algorithm>
#include <cstdio>
#include <vector>

int main() {
    int n;
    scanf("%d", &n);
    std::vector<int> a(n);
    for (int &x : a) scanf("%d", &x);
    long long answer = 0;
    std::sort(a.begin(), a.end());
    answer = a[n / 2];
    printf("%lld\n", answer);
}
