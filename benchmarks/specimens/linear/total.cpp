#include <cstdio>
#include <vector>

int main() {
    int n;
    scanf("%d", &n);
    std::vector<int> a(n);
    for (int &x : a) scanf("%d", &x);
    long long answer = 0;
    for (int x : a) answer += x;
    printf("%lld\n", answer);
}
