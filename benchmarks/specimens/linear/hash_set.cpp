#include <cstdio>
#include <unordered_set>
#include <vector>

int main() {
    int n;
    scanf("%d", &n);
    std::vector<int> a(n);
    for (int &x : a) scanf("%d", &x);
    long long answer = 0;
    answer = std::unordered_set<int>(a.begin(), a.end()).size();
    printf("%lld\n", answer);
}
